import { spawnSync } from 'node:child_process';
import { describe, expect, test } from 'vitest';
import { httpServer } from '../support/http.js';
import { freePort } from '../support/ports.js';
import { lacks, ndjson, numbered, sandbox, until } from '../support/shell.js';
import { failingFirst } from './support.js';

test.each([
  ["--exec 'sleep 0.3'", /Bottleneck: --exec sleep.*--concurrency/s],
  ['--exec cat --throttle 1/1s', /Bottleneck: --exec cat.*--throttle/s],
])('--stats names the bottleneck of %s', async (flags, verdict) => {
  const box = sandbox();
  const script = `process --filter 'id > 0' ${flags} --stats --stats-file stats.json`;
  const { stderr, records } = await box.sh(script, { input: numbered(4) });
  expect(records).toHaveLength(3);
  expect(stderr).toMatch(/^stage +in +out +failed +busy +waiting\n.*--filter id > 0 +4 +3 +0 /s);
  expect(stderr).toMatch(verdict);
  expect(JSON.parse(box.read('stats.json'))).toMatchObject({ version: 1, records: { read: 4, delivered: 3 } });
});

test('waits between retries are blamed only when no call runs meanwhile', async () => {
  const advice = async (command) => {
    const script = `process --exec '${command}' --retry 1 --delay 2s --concurrency 2 --on-error skip --stats`;
    return (await sandbox().sh(script, { input: numbered(2) })).stderr;
  };
  const [idle, working] = await Promise.all([advice('false'), advice('[ ${id} = 1 ] && sleep 2')]);
  expect(idle).toContain('Lower --delay');
  expect(working).toContain('Raise --concurrency');
});

test('/metrics gives JSON, and Prometheus text to a scraper', async () => {
  const [server, port] = [await failingFirst(1), await freePort()];
  const flags = `--cache 1h --retry 1 --delay 1ms --throttle 2/1h --concurrency 2 --metrics ${port}`;
  const started = sandbox().start(`process --http '${server.url}/\${id}' ${flags}`);
  const get = (headers) => fetch(`http://127.0.0.1:${port}/metrics`, { headers });
  started.stdin.write(ndjson([{ id: 1 }, { id: 1 }]));
  await until(() => started.records.length === 2);
  started.stdin.write(ndjson([{ id: 1 }, { id: 2 }]));
  await until(async () => (await (await get()).json()).rateControl.queueDepth === 1);
  expect(await (await get()).json()).toMatchObject({ cache: { hitRate: 0.5 }, execution: { retryRate: 0.5 } });
  const text = await (await get({ accept: 'text/plain;version=0.0.4' })).text();
  expect(text).toContain('# TYPE pipeline_execution_retries_total counter\npipeline_execution_retries_total 1\n');
  expect(text).toMatch(/^pipeline_stage_in_total\{stage="--http .*\} 4$/m);
});

test('a metrics port that is taken is a usage error', async () => {
  const { status, stderr } = await sandbox().sh(`process --metrics ${(await httpServer()).port}`);
  expect([status, stderr]).toEqual([2, expect.stringContaining('address already in use')]);
});

describe.skipIf(lacks('script from util-linux', spawnSync('script', ['--version']).status === 0))('a terminal', () => {
  test.each([
    'process in.ndjson --http URL --throttle 1/50ms > out',
    'pull in.ndjson | process --set a=1 | push URL --throttle 1/50ms',
  ])('shows progress, with an ETA: %s', async (command) => {
    const box = sandbox({ TERM: 'xterm' });
    box.write('in.ndjson', numbered(1000));
    const { url } = await httpServer();
    const started = box.start(`script -qec 'stty cols 100 rows 24; ${command.replace('URL', url)}' /dev/null`);
    await until(() => /ETA/.test(started.stdout));
    started.stdin.write('\x03');
    expect((await started.done).stdout).toMatch(/\d+ records?, [\d.]+\/s.*\d+%, ETA/);
  });
});
