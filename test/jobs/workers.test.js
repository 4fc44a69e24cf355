import { spawnSync } from 'node:child_process';
import { chmodSync, readFileSync, rmSync } from 'node:fs';
import { connect } from 'amqplib';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { httpServer } from '../support/http.js';
import { hasRabbitMq, startRabbitMq } from '../support/rabbitmq.js';
import { lacks, ROOT, until } from '../support/shell.js';
import { isRunning, project, resumeCommand, waitFor } from './support.js';

const ACK_DEADLINE = 4000;
const PYTHON = '/usr/bin/python3';
const hasPika = spawnSync(PYTHON, ['-c', 'import pika']).status === 0;

describe.skipIf(lacks('RabbitMQ', hasRabbitMq))('workers', () => {
  let broker;
  beforeAll(async () => {
    broker = await startRabbitMq({
      config: `consumer_timeout = ${ACK_DEADLINE}\nmax_message_size = 1000000`,
      advanced: '[{rabbit, [{channel_tick_interval, 200}]}].',
    });
  });
  afterAll(() => broker?.remove());

  function cluster(files) {
    const box = project(files, { AMQP_URL: broker.url });
    const worker = async (flags = '--node n --allow exec', options = {}) => {
      const started = box.start(`exec pipeline worker ${flags}`, options);
      await until(() => started.stderr.includes('ready'), 'a worker');
      return started;
    };
    const firstLine = (name) => until(() => box.lines(name)[0], name);
    return { ...box, worker, firstLine, run: (flags = '') => box.sh(`pipeline run r.yml ${flags}`) };
  }
  const oneTask = (options) => ({ 'r.yml': `tasks: [{ name: a, node: n, ${options} }]\noutputs: { a: "\${a}" }` });
  const GATED = oneTask(`exec: "echo $$ >> starts; ${waitFor('go')}; echo done"`);

  describe('split and stitch gives the same bytes as with --local', () => {
    test.each([
      ['on three workers', async () => {}],
      ['when a worker is killed mid-task', async ({ workers }) => workers[0].kill('SIGKILL')],
      ['when the broker restarts', () => broker.restart()],
      ['when the broker crashes', () => broker.restart('SIGKILL')],
      ['when the coordinator is killed and resumed', async ({ job }) => job.kill('SIGKILL')],
    ])('%s', { timeout: 180_000 }, async (_, disturb) => {
      const box = cluster({ 'r.yml': '', data: Array.from({ length: 5000 }, (_, id) => ({ id })) });
      // This gzip lets four chunks through, and holds the others until the disturbance is over.
      box.write(
        'slow/gzip',
        `#!/bin/sh\ncd ${box.folder}; echo $PPID >> starts\n[ $(wc -l < starts) -le 4 ] || { echo x >> held; ${waitFor('go')}; }\nPATH=\${PATH#*:} exec gzip "$@"`,
      );
      chmodSync(box.path('slow/gzip'), 0o755);
      const command = `pipeline run ${ROOT}recipes/split-and-stitch.yml --input file=data --input chunkBytes=5000`;
      const local = await box.sh(`${command} --local`);
      const expected = readFileSync(box.path('data.gz'));
      rmSync(box.path('data.gz'));

      const env = { PATH: `${box.path('slow')}:${box.env.PATH}` };
      const workers = await Promise.all([1, 2, 3].map(() => box.worker('--node compress --allow exec', { env })));
      const job = box.start(`exec ${command}`);
      await until(() => box.lines('held').length === 3);
      await disturb({ workers, job });
      box.write('go', '');
      let result = await job.done;
      if (result.signal) result = await box.sh(`pipeline job resume ${(await box.lastJob()).id}`);
      expect(result.records, result.stderr).toEqual(local.records);
      expect(readFileSync(box.path('data.gz')).equals(expected)).toBe(true);
      expect(box.lines('starts').length).toBeLessThanOrEqual(local.records[0].chunks + 4);
    });
  });

  test('a task that outlasts the ack deadline runs once', async () => {
    const box = cluster(oneTask(`exec: "echo x >> starts; sleep ${(ACK_DEADLINE * 1.75) / 1000}; echo done"`));
    await Promise.all([box.worker(), box.worker()]);
    expect(await box.run()).toMatchObject({ status: 0, records: [{ a: 'done' }] });
    expect(box.lines('starts')).toHaveLength(1);
  });

  test('a long task goes to another worker when its own is killed', async () => {
    const box = cluster(oneTask('exec: "test -e long || { sleep 2; echo x > long; sleep 5; }; echo done"'));
    const first = await box.worker();
    const job = box.run();
    await box.firstLine('long');
    first.kill('SIGKILL');
    await box.worker();
    expect(await job).toMatchObject({ status: 0, records: [{ a: 'done' }] });
  });

  test('two coordinators share workers, each with its own results', async () => {
    const box = cluster({
      'r.yml': `
inputs: [{ name: who }]
handlers: { echo: not-here.js }
tasks: [{ name: all, each: "range(1, 300)", concurrency: 20, iteratee: { echo: "\${who}\${item}", node: n } }]
outputs: { all: "\${all}" }`,
      'echo.mjs': 'export default ({ value }) => value;',
    });
    await Promise.all([1, 2].map(() => box.worker('--node other --node n --handler echo=echo.mjs --concurrency 4')));
    for (const [who, job] of ['a', 'b'].map((name) => [name, box.run(`--input who=${name}`)]))
      expect((await job).records).toEqual([{ all: Array.from({ length: 300 }, (_, index) => `${who}${index + 1}`) }]);
  });

  test('after a failed item, a resumed job repeats no task, on the broker that it was given', async () => {
    const box = cluster({
      'r.yml': `
defaults: { node: n }
tasks:
  - each: range(1, 50)
    concurrency: 8
    iteratee: { exec: "(test \${item} != 20 || test -e fixed) && echo \${item} >> log" }`,
    });
    await box.worker('--node n --allow exec --concurrency 2');
    const { url } = await httpServer();
    const elsewhere = { env: { AMQP_URL: url.replace('http', 'amqp') } };
    const first = await box.sh(`pipeline run r.yml --url ${broker.url}`, elsewhere);
    expect((await box.sh(`touch fixed; ${resumeCommand(first)}`, elsewhere)).status).toBe(0);
    expect([box.lines('log').length, new Set(box.lines('log')).size]).toEqual([50, 50]);
  });

  test('a task that keeps killing its workers fails, and takes no other with it', async () => {
    const box = cluster({
      'r.yml': `
handlers: { risky: risky.mjs }
tasks: [{ name: all, each: [1, 0, 2], concurrency: 3, onError: log, iteratee: { risky: "\${item}", node: n } }]
outputs: { all: "\${all}" }`,
      'risky.mjs': `
import { setTimeout } from 'node:timers/promises';
export default async ({ value }) => (await setTimeout(value ? 400 : 200), value || process.kill(process.pid, 'SIGKILL'));`,
    });
    box.start('while :; do pipeline worker --node n --handler risky=risky.mjs --concurrency 3; done');
    const { records, stderr } = await box.run();
    expect(records).toEqual([{ all: [1, 2] }]);
    expect(stderr).toContain('3 workers died');
  });

  test('a type that the worker does not allow fails with that reason, and is not tried again', async () => {
    const box = cluster(oneTask('exec: touch ran, retry: 3'));
    await box.worker('--node n --allow http');
    const { status, stderr } = await box.run();
    expect(stderr).toMatch(/does not allow the type "exec", only http\. .*--handler\.\n/);
    expect([status, box.exists('ran')]).toEqual([1, false]);
  });

  test('a coordinator says that it has no workers, and its timeout starts when one comes', async () => {
    const box = cluster({ 'r.yml': 'tasks: [{ sleep: 0, node: lonely, timeout: 1s }]' });
    const job = box.start('exec pipeline run r.yml');
    await until(() => job.stderr.includes('no worker is free on the node "lonely"'));
    await box.worker('--node lonely --allow sleep');
    expect((await job.done).status).toBe(0);
  });

  test('a coordinator without workers stops on SIGINT, and its task is never run', async () => {
    const box = cluster({ ...oneTask('exec: touch ran'), 'next.yml': 'tasks: [{ exec: "true", node: n }]' });
    const job = box.start('exec pipeline run r.yml --grace 1h');
    await until(() => job.stderr.includes('no worker'));
    job.kill('SIGINT');
    expect((await job.done).status).toBe(130);
    await box.worker();
    expect([(await box.sh('pipeline run next.yml')).status, box.exists('ran')]).toEqual([0, false]);
  });

  test.each([
    ['job stop', '', 143, async (box) => box.sh(`pipeline job stop ${(await box.lastJob()).id}`)],
    ['a timeout', ', timeout: 2s', 1, () => {}],
    ['the death of its coordinator', '', null, (_, job) => job.kill('SIGKILL')],
  ])('%s ends a task on its worker', async (_, options, status, end) => {
    const box = cluster(oneTask(`exec: "echo $$ >> starts; ${waitFor('go')}"${options}`));
    await box.worker();
    const job = box.start('exec pipeline run r.yml');
    const pid = await box.firstLine('starts');
    await end(box, job);
    expect((await job.done).status).toBe(status);
    await until(() => !isRunning(pid));
  });

  test('a stopped job starts none of its queued tasks', async () => {
    const box = cluster({
      'r.yml': `tasks: [{ each: [1, 2, 3], concurrency: 3, iteratee: { node: n, exec: "echo $$ >> starts; ${waitFor('go')}" } }]`,
      'next.yml': 'tasks: [{ exec: "true", node: n }]',
    });
    await box.worker();
    box.run();
    await box.firstLine('starts');
    await box.sh(`pipeline job stop ${(await box.lastJob()).id}; pipeline run next.yml`);
    expect(box.lines('starts')).toHaveLength(1);
  });

  test('a stopped worker finishes its task and takes no other', async () => {
    const box = cluster(GATED);
    const worker = await box.worker();
    const job = box.run();
    await box.firstLine('starts');
    worker.kill('SIGTERM');
    const second = box.start('exec pipeline run r.yml');
    await until(() => second.stderr.includes('no worker'));
    box.write('go', '');
    expect((await job).records).toEqual([{ a: 'done' }]);
    expect([(await worker.done).status, box.lines('starts').length]).toEqual([143, 1]);
  });

  test('a stream calls workers, and exact numbers come back', async () => {
    const { url } = await httpServer(({ query }) => query);
    const box = cluster({
      'r.yml': `
defaults: { node: n }
pipeline: [{ pull: "-" }, { exec: cat }, { module: same.mjs }, { http: "${url}?id=\${id}", as: web }]`,
      'same.mjs': 'export default (record) => record;',
    });
    await box.worker('--node n --allow exec,http,module');
    const { stdout } = await box.sh('pipeline run r.yml', { input: '{"id":9007199254740993}\n' });
    expect(stdout).toBe('{"id":9007199254740993,"web":{"id":"9007199254740993"}}\n');
  });

  test('a result that is too large for the broker fails its task', async () => {
    const box = cluster(oneTask('exec: seq 300000'));
    await box.worker();
    expect(await box.run()).toMatchObject({ status: 1, stderr: expect.stringContaining('takes at most') });
  });

  test('a worker outlives a message that is not a task, and the loss of its queue', async () => {
    const box = cluster(oneTask('exec: echo 1'));
    const worker = await box.worker();
    const connection = await connect(broker.url);
    onTestFinished(() => connection.close());
    const channel = await connection.createChannel();
    channel.sendToQueue('pipeline.tasks.n', Buffer.from('junk'));
    await until(() => worker.stderr.includes('not a task'));
    await channel.deleteQueue('pipeline.tasks.n');
    expect((await box.run()).records).toEqual([{ a: 1 }]);
  });

  test.skipIf(!hasPika)('the example worker in Python serves a coordinator', async () => {
    const box = cluster();
    box.start(`exec ${PYTHON} ${ROOT}recipes/worker/worker.py words`);
    const command = `pipeline run ${ROOT}recipes/worker/word-count.yml`;
    expect((await box.sh(command)).records).toEqual([{ counts: [1, 2, 3] }]);
    expect((await box.sh(`${command} --input 'texts=[5]'`)).stderr).toContain("no attribute 'split'");
  });
});

test.each([
  ['--allow exec', /--node NAME/],
  ['--node n', /say what this worker may run/],
  ['--node n --allow exce', /Did you mean "exec"/],
  ['--node n --handler a=missing.js', /no such file/],
])('worker %s is wrong usage', async (flags, message) => {
  const { url } = await httpServer();
  const { status, stderr } = await project().sh(`pipeline worker ${flags} --url ${url.replace('http', 'amqp')}`);
  expect([status, stderr]).toEqual([2, expect.stringMatching(message)]);
});
