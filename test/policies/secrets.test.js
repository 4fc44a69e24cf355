import { expect, test } from 'vitest';
import { httpServer } from '../support/http.js';
import { sandbox } from '../support/shell.js';

const SECRET = 'Zq7wXv93kLm';
const SPELLINGS = new RegExp(`${SECRET}|${btoa(`me:${SECRET}`)}`);
const WATCHED = '--stats --stats-file stats.json --cache 1h --cache-dir cache --on-error log --dead-letter dead';

/** Everything that a run printed, every file that it left, and their names. */
async function traces(script, env) {
  const server = await httpServer(({ url, headers, text }, response) =>
    response.writeHead(server.requests.length > 1 ? 200 : 401).end(JSON.stringify({ url, text, ...headers })),
  );
  const box = sandbox();
  const input = [{ id: 1 }, { id: 2 }];
  const { stderr } = await box.sh(`${script.replace('HOST', `127.0.0.1:${server.port}`)} ${WATCHED}`, { input, env });
  return stderr + (await box.sh('find . && find . -type f -exec cat {} +')).stdout;
}

test.each([
  `process --http http://me:${SECRET}@HOST`,
  `process --http http://${SECRET}@HOST`,
  `process --http 'http://HOST/?access_token=${SECRET}'`,
  `process --http http://HOST -H 'Authorization: Bearer ${SECRET}'`,
  `process --http http://HOST -H 'Authorization: ${SECRET}'`,
  `process --http http://HOST -H 'X-Auth: ${SECRET}'`,
  `process --http http://HOST -H 'Cookie: a=b; session=${SECRET}'`,
  `process --http http://HOST --body '{"password":"${SECRET}"}'`,
  `pull 'http://me:${SECRET}@HOST/?key=${SECRET}'`,
  `push 'http://HOST/?api_key=${SECRET}'`,
  `process --exec 'API_TOKEN=${SECRET}; echo denied $API_TOKEN >&2; exit 1'`,
])('no trace of the secret in %s', async (script) => {
  const text = await traces(script);
  expect(text).toMatch(/401|denied/);
  expect(text).not.toMatch(SPELLINGS);
});

test.each(["process --http 'http://HOST/hook/${$env.MY_TOKEN}'", "process --exec 'echo denied $MY_TOKEN >&2; exit 1'"])(
  'nor of one from the environment, in %s',
  async (script) => {
    const text = await traces(script, { MY_TOKEN: SECRET });
    expect(text).toMatch(/401|denied/);
    expect(text).not.toMatch(SPELLINGS);
  },
);

test('nor where a source names the place of a bad line', async () => {
  const server = await httpServer((_, response) => response.end('1\nbad\n'));
  const box = sandbox();
  const script = `pull 'http://me:${SECRET}@127.0.0.1:${server.port}/?token=${SECRET}' --on-error log --dead-letter dead`;
  const text = (await box.sh(script)).stderr + box.read('dead');
  expect(text).toContain('"raw":"bad"');
  expect(text).not.toMatch(SPELLINGS);
});
