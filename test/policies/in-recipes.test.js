import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { httpServer } from '../support/http.js';
import { numbered, sandbox, until } from '../support/shell.js';
import { refuse } from './support.js';

/** `/down` fails, and any other path answers with itself. `URL` in the steps is that server. */
async function run(steps, { top = '', input = numbered(2), handle, command = 'run' } = {}) {
  const server = await httpServer(
    handle ?? (({ path }, response) => (path === '/down' ? refuse(response, 500) : path)),
  );
  const box = sandbox();
  const list = ['pull: "-"', ...steps].map((step) => `  - {${step.replaceAll('URL', server.url)}}\n`);
  box.write('r.yml', `${top}\npipeline:\n${list.join('')}`);
  const { status, stdout, stderr } = await box.sh(`pipeline ${command} r.yml`, { input });
  const records = command === 'run' ? stdout.split('\n').filter(Boolean).map(JSON.parse) : undefined;
  return { status, stderr, said: stdout + stderr, records, paths: server.requests.map(({ path }) => path) };
}

test('fallbacks nest, each with its own policies', async () => {
  const inner = '{http: URL/down, fallback: {http: "URL/${id}", fallback: never}}';
  expect(
    await run([`http: URL/down, as: r, retry: 1, delay: 1ms, fallback: ${inner}`], { input: [{ id: 7 }] }),
  ).toMatchObject({
    records: [{ id: 7, r: '/7' }],
    paths: ['/down', '/down', '/down', '/7'],
  });
});

test('a lazy step runs only where it is reached, and once a record', async () => {
  const steps = ['name: costly, lazy: true, http: "URL/${id}"', 'set: "a=id ? costly : 0"', 'set: "b=id && costly"'];
  expect(await run(steps)).toMatchObject({
    records: [
      { id: 0, a: 0, b: 0 },
      { id: 1, a: '/1', b: '/1' },
    ],
    paths: ['/1'],
  });
});

test.each([
  ['', { id: 0 }],
  [', else: none', { id: 0, r: 'none' }],
  [', else: {http: URL/other}', { id: 0, r: '/other' }],
  [', else: {var: {http: 1}}', { id: 0, r: { http: 1 } }],
])('when%s', async (otherwise, first) => {
  expect((await run([`http: URL/yes, as: r, when: id > 0${otherwise}`])).records).toEqual([
    first,
    { id: 1, r: '/yes' },
  ]);
});

test('defaults reach every call, and a step overrides them', async () => {
  const top = 'defaults: {retry: 2, delay: 1ms, fallback: 0}';
  const { records, paths } = await run(['http: URL/down, as: a', 'http: URL/down, as: b, retry: 0'], {
    top,
    input: [{}],
  });
  expect([records, paths.length]).toEqual([[{ a: 0, b: 0 }], 4]);
});

test('a sink inherits neither cache nor fallback', async () => {
  const top = 'defaults: {cache: 1h, fallback: 0}';
  expect(await run(['push: URL/up', 'push: URL/down'], { top, input: [{}] })).toMatchObject({ status: 1 });
  expect((await run(['push: URL/up'], { top, input: [{}, {}] })).paths).toEqual(['/up', '/up']);
});

test('concurrency at the top caps the calls of all steps', async () => {
  let [open, most] = [0, 0];
  const handle = async () => {
    most = Math.max(most, ++open);
    await until(() => most >= 3);
    await sleep(10);
    return open--;
  };
  const steps = ['http: URL, as: a, concurrency: 8', 'http: URL, as: b, concurrency: 8'];
  const { records } = await run(steps, { top: 'concurrency: 3', input: numbered(20), handle });
  expect([records.length, most]).toEqual([20, 3]);
});

test('under that cap, priority decides between steps', async () => {
  const steps = ['http: URL/low, as: a, priority: background', 'http: URL/high, as: b, priority: critical'];
  const { paths } = await run(steps, { top: 'concurrency: 1', input: numbered(10) });
  expect(paths.indexOf('/high')).toBeLessThan(4);
});

test.each([
  ['http: URL, delay: 1s', /r.yml:4:\d+: "delay" has no effect without "retry"/],
  ['http: URL, cacheStale: 1h', /cacheStale.*no effect without "cache"/],
  ['http: URL, else: 1', /else.*no effect without "when"/],
  ['http: URL, lazy: true', /lazy.*name/],
  ['filter: id, retry: 3', /"retry" has no effect on this filter/],
])('check points out %s', async (step, warning) => {
  expect(await run([step], { command: 'check' })).toMatchObject({ said: expect.stringMatching(warning), paths: [] });
});

test('check looks at the defaults too', async () => {
  const said = async (step, top) => (await run([step], { command: 'check', top })).said;
  expect(await said('http: URL, delay: 1s', 'defaults: {retry: 1}')).not.toContain('no effect');
  expect(await said('http: URL, retry: 1', 'defaults: {delay: 1s}')).not.toContain('no effect');
  expect(await said('http: URL', 'defaults: {delay: 1s}')).toContain('no effect');
});

test('flags get the same warning', async () => {
  const { stderr } = await sandbox().sh('process --exec cat --delay 1s');
  expect(stderr).toBe('pipeline: warning: --delay has no effect without --retry.\n');
});
