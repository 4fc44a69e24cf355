import { readFileSync } from 'node:fs';
import { createServer as createPlainServer } from 'node:http';
import { createServer } from 'node:https';
import { connect } from 'node:net';
import { brotliCompressSync, deflateSync, gzipSync } from 'node:zlib';
import { describe, expect, onTestFinished, test } from 'vitest';
import { httpServer } from '../support/http.js';
import { freePort } from '../support/ports.js';
import { ndjson, numbered, sandbox } from '../support/shell.js';

const input = [{ id: 1 }];
const USES = ['pull URL', 'pull URL --paginate link', 'process --http URL'];
const use = (script, url, options) => sandbox().sh(script.replace('URL', url), { input, ...options });

async function listening(server) {
  await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve));
  onTestFinished(() => server.close().closeAllConnections());
  return `127.0.0.1:${server.address().port}`;
}

describe('redirects', () => {
  const redirecting = (status, location = '/final') =>
    httpServer(({ path }, response) =>
      path === '/' ? response.writeHead(status, { location }).end('moved') : { path },
    );

  test.each([
    ['pull URL', 301, 'GET '],
    ['process --http URL', 302, 'GET '],
    ['process --http URL --body x', 303, 'GET '],
    ['push URL', 307, 'POST {"id":1}'],
    ['push URL', 308, 'POST {"id":1}'],
    ['push URL', 302, undefined],
    ['push URL', 303, undefined],
  ])('%s after a %i sends %s', async (script, status, expected) => {
    const { url, requests } = await redirecting(status);
    expect((await use(script, url)).status).toBe(expected ? 0 : 1);
    expect(requests[1] && `${requests[1].method} ${requests[1].text}`).toBe(expected);
  });

  test('credentials stay with their origin', async () => {
    const other = await httpServer();
    const server = await redirecting(302, other.url);
    await use("pull URL -H 'X-Api-Key: hunter22'", `http://me:p%40ss@127.0.0.1:${server.port}`);
    expect(server.requests[0].headers).toMatchObject({
      authorization: `Basic ${btoa('me:p@ss')}`,
      'x-api-key': 'hunter22',
    });
    expect(Object.keys(other.requests[0].headers).join()).not.toMatch(/authorization|key/);
  });

  test('a circle fails', async () => {
    expect((await use('pull URL', (await redirecting(302, '/')).url)).stderr).toContain('redirected more than');
  });
});

describe('answers', () => {
  test.each([
    ['gzip', gzipSync, USES[0]],
    ['br', brotliCompressSync, USES[1]],
    ['deflate', deflateSync, USES[2]],
  ])('%s is decompressed, and exact numbers kept', async (method, compress, script) => {
    const body = '{"n":9007199254740993}';
    const server = await httpServer((_, response) =>
      response.setHeader('content-encoding', method).end(compress(body)),
    );
    expect(await use(script, server.url)).toMatchObject({ stdout: `${body}\n`, stderr: '' });
  });

  test.each(USES)('%s reads the declared charset', async (script) => {
    const server = await httpServer((_, response) =>
      response
        .setHeader('content-type', 'application/json; charset=iso-8859-1')
        .end(Buffer.from('{"a":"é"}', 'latin1')),
    );
    expect((await use(script, server.url)).records).toEqual([{ a: 'é' }]);
  });

  test.each([
    ...[...USES, 'push URL', "push URL --expect '!$response.body.error'"].map((script) => [
      script,
      '<!DOCTYPE html><p>Sign in',
    ]),
    ['push URL', '<!-- gateway -->\n<div>Sign in</div>'],
  ])('%s refuses the web page %j', async (script, page) => {
    const server = await httpServer((_, response) => response.setHeader('content-type', 'text/html').end(page));
    expect(await use(script, server.url)).toMatchObject({
      status: 1,
      stdout: '',
      stderr: expect.stringMatching(/HTML page.*Sign in/),
    });
  });

  test.each([...USES, 'push URL'])('%s checks --expect', async (script) => {
    const server = await httpServer(() => ({ ok: false }));
    const { status, stderr } = await use(`${script} --expect '$response.body.ok'`, server.url);
    expect([status, stderr]).toEqual([1, expect.stringContaining('not as expected')]);
  });

  test.each(USES.slice(1))('%s stops at the size limit, counted after decompression', async (script) => {
    const body = gzipSync(JSON.stringify('x'.repeat(3e6)));
    const server = await httpServer((_, response) => response.setHeader('content-encoding', 'gzip').end(body));
    const { status, stderr } = await use(`${script} --max-response 1MB`, server.url);
    expect([status, stderr]).toEqual([1, expect.stringContaining('--max-response')]);
  });

  test.each([
    ['', 1, 2],
    ['--retry 1 --delay 1ms', 0, 4],
  ])('a stream that breaks off, with "%s", repeats no record', async (flags, status, count) => {
    const server = await httpServer((request, response) => {
      response.setHeader('content-type', 'application/x-ndjson');
      if (server.requests.length > 1) return response.end(ndjson(numbered(4)));
      response.write(`${ndjson(numbered(2))}{"id`, () => request.socket.end());
    });
    expect(await use(`pull URL ${flags}`, server.url)).toMatchObject({ status, records: numbered(count) });
  });

  test('a slow reader does not use up the timeout of a download', async () => {
    const body = ndjson(numbered(40).map(({ id }) => ({ id, pad: 'x'.repeat(500_000) })));
    const server = await httpServer((_, response) =>
      response.setHeader('content-type', 'application/x-ndjson').end(body),
    );
    expect(await use('pull URL --timeout 3s | (sleep 5; wc -l)', server.url)).toMatchObject({
      stderr: '',
      records: [40],
    });
  });

  test('a closed port is named, without a stack trace', async () => {
    const { status, stderr } = await use('pull URL', `http://127.0.0.1:${await freePort()}`);
    expect([status, stderr]).toEqual([1, expect.stringMatching(/^pipeline: .*connection refused.*--retry.*\n$/)]);
  });
});

describe('proxies and private authorities', () => {
  test.each(['http://me:pass@HOST', 'me:pass@HOST'])(
    'http_proxy=%s is used, unless no_proxy says not to',
    async (spelling) => {
      const [proxy, server] = [await httpServer(() => 'proxy'), await httpServer(() => 'direct')];
      const env = { http_proxy: spelling.replace('HOST', `127.0.0.1:${proxy.port}`) };
      expect((await use('pull URL/a?b', server.url, { env })).records).toEqual(['proxy']);
      expect(proxy.requests[0].url).toBe(`${server.url}/a?b`);
      expect(proxy.requests[0].headers['proxy-authorization']).toBe(`Basic ${btoa('me:pass')}`);
      expect((await use('pull URL', server.url, { env: { ...env, no_proxy: '127.0.0.1' } })).records).toEqual([
        'direct',
      ]);
    },
  );

  test('a proxy variable that is no URL is named', async () => {
    const { stderr } = await use('pull URL', (await httpServer()).url, { env: { http_proxy: 'http://[' } });
    expect(stderr).toContain('$http_proxy is not a URL');
  });

  test('a private authority is trusted only when named, through a tunnel too', async () => {
    const box = sandbox();
    await box.sh(
      'openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key -out ca.pem -subj /CN=test -addext subjectAltName=IP:127.0.0.1',
    );
    const identity = { key: readFileSync(box.path('key')), cert: readFileSync(box.path('ca.pem')) };
    const host = await listening(createServer(identity, (_, response) => response.end('1')));
    const tunnels = [];
    const proxy = createPlainServer().on('connect', ({ url }, client) => {
      tunnels.push(url);
      const upstream = connect(host.split(':')[1], '127.0.0.1', () => client.write('HTTP/1.1 200 OK\r\n\r\n'));
      client
        .on('error', () => {})
        .pipe(upstream.on('error', () => {}))
        .pipe(client);
    });
    const pull = `pull https://${host}`;
    expect((await box.sh(pull)).stderr).toContain('--cacert');
    expect(await box.sh(`${pull} --cacert key`)).toMatchObject({ status: 2 });
    for (const script of [
      `${pull} --cacert ca.pem`,
      `NODE_EXTRA_CA_CERTS=ca.pem ${pull}`,
      `CURL_CA_BUNDLE=ca.pem ${pull}`,
      `https_proxy=http://${await listening(proxy)} ${pull} --cacert ca.pem`,
    ])
      expect(await box.sh(script), script).toMatchObject({ stdout: '1\n', stderr: '' });
    expect(tunnels).toEqual([host]);
  });
});

describe('text in a field stays text', () => {
  const texts = ['a/../b?c=d&e#f', '"},"admin":true,"x":{"', '${$env.HOME} $(id) %2e \\ é😀', "' + ;"];

  test('in a URL, a header and a JSON body', async () => {
    const { url, requests } = await httpServer();
    const flags = `-H 'X-Note: \${t}' --body '{"quoted": "<\${t}>", "bare": \${t}}'`;
    await sandbox().sh(`push '${url}/u/\${t}?q=\${t}' ${flags}`, { input: texts.map((t) => ({ t })) });
    const seen = requests.map(({ path, query, headers, json }) => [
      path.split('/').map(decodeURIComponent),
      query,
      Buffer.from(headers['x-note'], 'latin1').toString(),
      json,
    ]);
    expect(seen).toEqual(texts.map((t) => [['', 'u', t], { q: t }, t, { quoted: `<${t}>`, bare: t }]));
  });

  test.each([
    ["URL -H 'X-Note: ${t}'", 'a\r\nX-Admin: 1'],
    ["'URL/users/${t}/mail'", '..'],
  ])('%s refuses %j', async (words, t) => {
    const server = await httpServer();
    expect((await use(`push ${words}`, server.url, { input: [{ t }] })).status).toBe(1);
    expect(server.requests).toEqual([]);
  });
});
