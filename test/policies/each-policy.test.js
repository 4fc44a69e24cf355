import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, test } from 'vitest';
import { httpServer } from '../support/http.js';
import { numbered, parseLines, sandbox, until } from '../support/shell.js';
import { failingFirst, gapsOf, refuse, SPELLINGS } from './support.js';

const ONE = [{ id: 0 }];
const OK = { ok: true };

describe.each(Object.entries(SPELLINGS))('as %s', (_, spelling) => {
  const run = (step, input = ONE, box = sandbox()) => spelling(box, step, input);
  const failingOnOne = () => httpServer(({ path }, response) => (path === '/1' ? refuse(response, 422) : { at: path }));

  test('retry makes N more attempts, then names the cause', async () => {
    const server = await failingFirst(9);
    const { status, stderr } = await run({ http: server.url, retry: 2, delay: '1ms' });
    expect([status, server.requests.length]).toEqual([1, 3]);
    expect(stderr).toMatch(/answered 500.*3 attempts/);
  });

  test('backoff grows up to max-delay', async () => {
    const server = await failingFirst(4);
    const policy = { retry: 4, delay: '50ms', backoff: 'exponential', 'max-delay': '200ms' };
    expect((await run({ http: server.url, ...policy })).records).toEqual([OK]);
    for (const [index, gap] of gapsOf(server.requests).entries())
      expect(gap).toBeGreaterThan([50, 100, 200, 200][index] - 5);
  });

  test('a timeout ends one attempt, and the next has its own', async () => {
    const server = await httpServer(() => (server.requests.length > 1 ? OK : undefined));
    expect((await run({ http: server.url, timeout: '1s', retry: 3, delay: '1ms' })).records).toEqual([OK]);
    expect(server.requests[0].socket.destroyed).toBe(true);
  });

  test('a throttle holds in every span, retries included', async () => {
    const server = await httpServer((_, response) => (server.requests.length % 3 ? OK : refuse(response, 500)));
    const policy = { throttle: '5/200ms', concurrency: 8, retry: 9, delay: '1ms' };
    expect((await run({ http: server.url, ...policy }, numbered(16))).records).toHaveLength(16);
    const times = server.requests.map(({ time }) => time);
    expect(times.length).toBeGreaterThan(20);
    expect(Math.min(...times.slice(5).map((time, index) => time - times[index]))).toBeGreaterThanOrEqual(200);
  });

  test('concurrency is reached, never passed, and keeps the order', async () => {
    let [open, most] = [0, 0];
    const server = await httpServer(async ({ query }) => {
      most = Math.max(most, ++open);
      await until(() => most >= 4);
      await sleep(30 - (query.id % 4) * 10);
      open--;
      return { id: Number(query.id) };
    });
    const { records } = await run({ http: `${server.url}?id=\${id}`, concurrency: 4 }, numbered(12));
    expect([most, records]).toEqual([4, numbered(12)]);
  });

  test('order-by keeps a key in sequence through its retries', async () => {
    const server = await httpServer(({ path }, response) => {
      const isFirstTry = server.requests.filter((request) => request.path === path).length === 1;
      return path === '/0' && isFirstTry ? refuse(response, 500) : OK;
    });
    const policy = { concurrency: 4, 'order-by': 'id % 2', retry: 1, delay: '100ms' };
    await run({ http: `${server.url}/\${id}`, ...policy }, numbered(6));
    const even = server.requests.map(({ path }) => Number(path[1])).filter((id) => id % 2 === 0);
    expect(even).toEqual([0, 0, 2, 4]);
  });

  test('priority decides who gets the next slot', async () => {
    const server = await httpServer(() => OK);
    const input = ['normal', 'background', 'low', 90, 'critical', 'high'].map((level) => ({ level }));
    await run({ http: `${server.url}/\${level}`, priority: 'level' }, input);
    expect(server.requests.map(({ path }) => path).join('')).toBe('/normal/critical/90/high/low/background');
  });

  test('equal calls share one request, in flight and after', async () => {
    const server = await httpServer(({ path }) => path);
    const { records } = await run({ http: `${server.url}/\${id % 2}`, cache: '1h', concurrency: 4 }, numbered(10));
    expect(records).toEqual(numbered(10).map(({ id }) => `/${id % 2}`));
    expect(server.requests).toHaveLength(2);
  });

  test('the disk cache outlasts a run, and its stale entry comes after retries and before the fallback', async () => {
    const server = await httpServer((_, response) => (server.requests.length > 1 ? refuse(response, 500) : OK));
    const box = sandbox();
    const step = { http: server.url, 'cache-dir': 'kept', retry: 1, delay: '1ms', fallback: { ok: false } };
    const outcome = async (policy) => [(await run({ ...step, ...policy }, ONE, box)).records, server.requests.length];
    expect(await outcome({ cache: '1h' })).toEqual([[OK], 1]);
    expect(await outcome({ cache: '1h' })).toEqual([[OK], 1]);
    expect(await outcome({ cache: '1ms', 'cache-stale': '1h' })).toEqual([[OK], 3]);
    expect(await outcome({ cache: '1ms' })).toEqual([[{ ok: false }], 5]);
  });

  test('a breaker opens for its own key only', async () => {
    const server = await httpServer(({ path }, response) => (path === '/0' ? refuse(response, 500) : 'up'));
    const policy = { breaker: '2/1h', 'breaker-by': 'id % 2', 'on-error': 'wrap' };
    const { records } = await run({ http: `${server.url}/\${id % 2}`, ...policy }, numbered(8));
    expect(records.map(({ value, error }) => value ?? error.code).join(' ')).toBe(
      'http up http up breaker up breaker up',
    );
    expect(server.requests).toHaveLength(6);
  });

  const call = (id) => ({ at: `/${id}` });
  const failure = { ok: false, error: { code: 'http', status: 422, message: expect.stringContaining('422') } };
  test.each([
    [{}, 1, [call(0)], /:2: .*422/],
    [{ fallback: { at: 'none' }, 'on-error': 'skip' }, 0, [call(0), { at: 'none' }, call(2)], /^$/],
    [{ 'on-error': 'skip' }, 0, [call(0), call(2)], /^pipeline: 1 failed record skipped.\n$/],
    [{ 'on-error': 'log' }, 0, [call(0), call(2)], /422.*1 failed record logged/s],
    [{ as: 'r', 'on-error': 'log' }, 0, [0, 1, 2].map((id) => ({ id, r: id === 1 ? null : call(id) })), /422/],
    [{ 'on-error': 'wrap' }, 0, [{ ok: true, value: call(0) }, failure, { ok: true, value: call(2) }], /wrapped/],
    [{ 'on-error': 'skip', 'max-errors': 0 }, 1, [call(0)], /max-errors/],
    [{ accept: '422' }, 0, [call(0), { id: 1 }, call(2)], /^$/],
  ])('a failed record under %j', async (policy, status, records, said) => {
    const result = await run({ http: `${(await failingOnOne()).url}/\${id}`, ...policy }, numbered(3));
    expect(result.stderr).toMatch(said);
    expect([result.status, result.records]).toEqual([status, records]);
  });

  test('dead letters are appended, with the record or the raw line', async () => {
    const box = sandbox();
    box.write('dead.ndjson', '{"earlier":true}\n');
    const step = { http: `${(await failingOnOne()).url}/\${id}`, 'dead-letter': 'dead.ndjson' };
    const { status, records } = await run({ ...step, retry: 1, 'retry-on': '422', delay: '1ms' }, numbered(3), box);
    expect([status, records]).toEqual([3, [call(0), call(2)]]);
    expect(parseLines(box.read('dead.ndjson'))).toMatchObject([
      { earlier: true },
      { record: { id: 1 }, error: failure.error, attempts: 2, step: expect.stringContaining('http'), version: 1 },
    ]);
  });
});

describe('retry', () => {
  test.each([
    [408, '', 2],
    [429, '', 2],
    [503, '', 2],
    [404, '', 1],
    [409, '--retry-on 409', 2],
    [500, '--retry-on 409', 1],
  ])('status %i %s gets %i attempts', async (status, flags, attempts) => {
    const server = await failingFirst(1, status);
    await sandbox().sh(`push ${server.url} --retry 2 --delay 1ms ${flags}`, { input: ONE });
    expect(server.requests).toHaveLength(attempts);
  });

  test.each([
    ['linear backoff', '--backoff linear --delay 60ms', undefined, [60, 120, 180]],
    ['jitter', '--jitter --delay 100ms', undefined, [50, 50]],
    ['Retry-After in seconds', '--delay 1ms', () => '1', [1000]],
    ['Retry-After as a date', '--delay 1ms', () => new Date(Date.now() + 2000).toUTCString(), [900]],
  ])('waits for %s', async (_, flags, retryAfter, least) => {
    const server = await failingFirst(least.length, 429, () => retryAfter && { 'retry-after': retryAfter() });
    expect((await sandbox().sh(`pull ${server.url} --retry 3 ${flags}`)).records).toEqual([OK]);
    for (const [index, gap] of gapsOf(server.requests).entries()) expect(gap).toBeGreaterThan(least[index] - 5);
  });

  test('without concurrency, records still arrive in their order', async () => {
    const server = await failingFirst(1);
    await sandbox().sh(`push ${server.url} --retry 1 --delay 50ms`, { input: numbered(3) });
    expect(server.requests.map(({ json }) => json.id)).toEqual([0, 0, 1, 2]);
  });

  test('each attempt counts for the breaker, and an open one is not retried', async () => {
    const server = await failingFirst(9);
    const { stderr } = await sandbox().sh(`push ${server.url} --retry 5 --delay 1ms --breaker 2/1h`, { input: ONE });
    expect([server.requests.length, stderr]).toEqual([2, expect.stringMatching(/breaker is open.*500/)]);
  });

  test('the deadline cuts a long wait short', async () => {
    const server = await failingFirst(9);
    const flags = '--retry 5 --delay 25s --deadline 1s';
    expect((await sandbox().sh(`push ${server.url} ${flags}`, { input: ONE })).status).toBe(124);
    expect(server.requests.length).toBeLessThan(2);
  });
});

test('unordered hands a quick record on before a slow one', async () => {
  const server = await httpServer(async ({ path }) => {
    if (path === '/0') await until(() => started.stdout);
    return path;
  });
  const started = sandbox().start(`process --http '${server.url}/\${id}' --concurrency 2 --unordered`);
  started.stdin.end('{"id":0}\n{"id":1}\n');
  expect((await started.done).records).toEqual(['/1', '/0']);
});

test('a breaker lets one probe through after its time, and closes when that succeeds', async () => {
  const server = await failingFirst(1);
  const started = sandbox().start(`process --http ${server.url} --breaker 1/200ms --concurrency 3 --on-error wrap`);
  for (const count of [1, 3, 3]) {
    const expected = started.records.length + count;
    started.stdin.write('{}\n'.repeat(count));
    await until(() => started.records.length === expected);
    await sleep(250);
  }
  expect(started.records.map(({ error }) => error?.code ?? 'ok').join(' ')).toBe('http ok breaker breaker ok ok ok');
});

test('waiting raises a priority', async () => {
  const server = await httpServer(({ path }) => (path === '/first' ? until(() => isReleased) : OK));
  let isReleased = false;
  const started = sandbox().start(`process --http '${server.url}/\${name}' --priority level`);
  started.stdin.write('{"name":"first"}\n{"name":"old","level":50}\n');
  await until(() => server.requests.length > 0);
  await sleep(600);
  started.stdin.end('{"name":"new","level":52}\n');
  await sleep(200);
  isReleased = true;
  await started.done;
  expect(server.requests.map(({ path }) => path)).toEqual(['/first', '/old', '/new']);
});

test('one throttle flag is one budget for all calls, and waiting for it is no timeout', async () => {
  const { url, requests } = await httpServer();
  const flags = '--throttle 2/1200ms --timeout 1s';
  const { status } = await sandbox().sh(`process --http ${url}/a --http ${url}/b ${flags}`, { input: numbered(2) });
  expect(status).toBe(0);
  expect(requests[2].time - requests[0].time).toBeGreaterThanOrEqual(1200);
});

test('a cache keeps no failure, tells headers apart, and its hits pass an open breaker and the throttle', async () => {
  const server = await httpServer(({ headers }, response) => (headers.who === 'bad' ? refuse(response, 500) : 1));
  const input = ['good', 'bad', 'bad', 'good', 'other'].map((who) => ({ who }));
  const flags = "-H 'Who: ${who}' --cache 1h --breaker 2/1h --throttle 3/1h --on-error wrap";
  const { records } = await sandbox().sh(`process --http ${server.url} ${flags}`, { input });
  expect(records.map(({ value, error }) => value ?? error.code)).toEqual([1, 'http', 'http', 1, 'breaker']);
});

test('a cached answer does not get past a new --expect', async () => {
  const [box, { url }] = [sandbox(), await httpServer(() => ({ ok: false }))];
  const pull = `pull ${url} --cache 1h --cache-dir cache`;
  expect(await box.sh(`${pull}; ${pull} --expect ok`)).toMatchObject({ status: 1, records: [{ ok: false }] });
});

test('bad lines and failing expressions are dead-lettered too, to a URL as well', async () => {
  const server = await httpServer();
  const input = '{"a":"1"}\nnot json\n{"a":"{"}\n';
  const { status, records } = await sandbox().sh(`process --map 'JSON.parse(a)' --dead-letter ${server.url}`, {
    input,
  });
  expect([status, records]).toEqual([3, [1]]);
  expect(server.requests.map(({ json }) => json)).toMatchObject([{ raw: 'not json' }, { record: { a: '{' } }]);
});

test('a dead letter that cannot be written fails the run', async () => {
  const server = await failingFirst(9);
  const { status, stderr } = await sandbox().sh(`push ${server.url} --dead-letter ${server.url}`, { input: ONE });
  expect([status, stderr]).toEqual([1, expect.stringContaining('could not be dead-lettered')]);
});

test('10,000 records through a server that refuses, resets and hangs all arrive or are dead-lettered', async () => {
  let seed = 1;
  const arrived = new Set();
  const server = await httpServer((request, response) => {
    seed = (seed * 48271) % 2147483647;
    const luck = seed % 10;
    if (luck === 0) return refuse(response, 500);
    if (luck === 1) request.socket.resetAndDestroy();
    if (luck <= 2) return undefined;
    arrived.add(request.json.id);
    return OK;
  });
  const box = sandbox();
  const flags = '--retry 2 --delay 1ms --timeout 500ms --concurrency 200 --dead-letter dead --stats-file stats.json';
  const { status } = await box.sh(`push ${server.url} ${flags}`, { input: numbered(10_000) });
  const dead = parseLines(box.read('dead')).map(({ record }) => record.id);
  const { records, execution } = JSON.parse(box.read('stats.json'));
  expect(status).toBe(3);
  expect(new Set([...arrived, ...dead]).size).toBe(10_000);
  expect(records).toMatchObject({ read: 10_000, deadLettered: dead.length, delivered: 10_000 - dead.length });
  expect(execution.calls).toBe(10_000 + execution.retries);
}, 120_000);
