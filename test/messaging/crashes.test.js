import { describe, expect, test } from 'vitest';
import { httpServer } from '../support/http.js';
import { ndjson, numbered, parseLines, until } from '../support/shell.js';
import { idsOf, lacksBroker, range, relay, useBroker } from './support.js';

const COUNT = 20_000;
const ALL = numbered(COUNT);
const missingFrom = (records) => {
  const found = new Set(idsOf(records));
  return range(COUNT).filter((id) => !found.has(id)).length;
};

/** Takes batches, and calls `onProgress` with the count so far before it answers. */
async function service(onProgress = () => {}, port = 0) {
  const taken = [];
  const server = await httpServer(async ({ json }) => {
    await onProgress(taken.push(...json));
    return {};
  }, port);
  return { ...server, taken };
}

/** Runs `action` once at each of these counts. */
const at = (counts, action) => (count) => count >= counts[0] && counts.shift() && action();

describe.skipIf(lacksBroker)('20,000 messages', { timeout: 180_000 }, () => {
  const broker = useBroker();
  const toService = (url, from = '$AMQP_URL') => `pull ${from} --queue $Q --drain | push ${url} --batch-size 200`;

  test.each([
    ['SIGKILL', 'classic'],
    ['SIGTERM', 'classic'],
    ['SIGTERM', 'quorum'],
  ])('outlast %s of the consumer of a %s queue', async (signal, type) => {
    const { start, queue } = await broker.shell(ALL, type);
    let consumer;
    const { url, taken } = await service(at([137, 4211, 9973, 15_401], () => consumer.killGroup(signal)));
    do consumer = start(toService(url));
    while ((await consumer.done).signal);
    expect([missingFrom(taken), await broker.count(queue)]).toEqual([0, 0]);
    if (signal === 'SIGTERM') expect(taken.length).toBe(COUNT);
  });

  test('outlast SIGKILL of a consumer that writes a file', async () => {
    const { start, sh, read, write } = await broker.shell(ALL);
    const command = 'msg receive --queue $Q --drain | push out.ndjson --append';
    write('out.ndjson', '');
    for (const size of [1, 30_000, 120_000]) {
      const consumer = start(command);
      await until(() => read('out.ndjson').length >= size);
      consumer.killGroup('SIGKILL');
      await consumer.done;
    }
    expect((await sh(command)).status).toBe(0);
    expect(missingFrom(parseLines(read('out.ndjson')))).toBe(0);
  });

  test('outlast cut connections under a sender and a receiver', async () => {
    const { start, sh } = await broker.shell([]);
    const line = await relay(broker.port);
    const sender = start(`msg send --queue $Q --url ${line.url}`);
    sender.stdin.write(ndjson(ALL.slice(0, -1)));
    await until(() => line.bytes > 200_000);
    line.cut();
    sender.stdin.end(ndjson(ALL.slice(-1)));
    expect(await sender.done).toMatchObject({ status: 0, stderr: expect.stringContaining('again') });
    const { url, taken } = await service(at([3000, 12_000], line.cut));
    expect((await sh(toService(url, line.url))).status).toBe(0);
    expect([missingFrom(taken), line.connections]).toEqual([0, 5]);
  });

  test('outlast a sink that is down, and none is dead-lettered', async () => {
    const { start, sh, queue } = await broker.shell(ALL);
    const first = await service(at([5000], () => first.close()));
    const consumer = start(toService(first.url).replace('--drain', '--drain --failure-action drop'));
    await until(() => consumer.stderr.includes('Pausing'));
    let refusals = 3;
    const taken = [];
    await httpServer(({ json }, response) => {
      if (refusals-- > 0) return response.writeHead(503).end();
      return taken.push(...json);
    }, first.port);
    expect((await consumer.done).status).toBe(0);
    expect(missingFrom([...first.taken, ...taken])).toBe(0);
    expect((await sh('msg stat $Q')).records).toEqual([{ queue, messages: 0, consumers: 0, dead: 0 }]);
  });

  test.each([
    ['SIGTERM', 'classic'],
    ['SIGTERM', 'quorum'],
    // RabbitMQ 3.10 itself does not recover a quorum queue that was made just before a crash.
    ['SIGKILL', 'classic'],
  ])('outlast a restart by %s under the sender and the receiver of a %s queue', async (signal, type) => {
    const { start, queue } = await broker.shell([], type);
    const { url, taken } = await service();
    // The broker writes a new queue to disk a moment later, and forgets it in a crash before then.
    if (signal === 'SIGKILL') await broker.control('eval', 'catch mnesia:sync_log().');
    const receiver = start(`pull $AMQP_URL --queue $Q | push ${url} --batch-size 200`);
    const sender = start('msg send --queue $Q');
    sender.stdin.write(ndjson(ALL.slice(0, COUNT / 2)));
    await until(() => taken.length > 1000);
    // A steady trickle keeps publishes in flight all through the shutdown.
    let next = COUNT / 2;
    const trickle = setInterval(() => next < COUNT - 1 && sender.stdin.write(ndjson([ALL[next++]])), 2);
    await broker.restart(signal).finally(() => clearInterval(trickle));
    sender.stdin.end(ndjson(ALL.slice(next)));
    expect(await sender.done).toMatchObject({ status: 0, stderr: expect.stringContaining('again') });
    await until(() => missingFrom(taken) === 0, 'every message', 90_000);
    expect(receiver.stderr).toContain('again');
    expect(await broker.has(`${queue}.dead`)).toBe(false);
  });
});

describe.skipIf(lacksBroker)('a broker with a short ack deadline', () => {
  const broker = useBroker(() => ({
    advanced: '[{rabbit, [{consumer_timeout, 500}, {channel_tick_interval, 200}]}].',
  }));

  test('a message that is held too long comes again, and the user is told why', async () => {
    // From 4.3, classic queues have no deadline.
    const { start, queue } = await broker.shell(numbered(1), 'quorum');
    const { url, requests } = await httpServer(() => until(() => consumer.stderr.includes('consumer_timeout')));
    const consumer = start(`msg receive --queue $Q --drain | push ${url}`);
    expect((await consumer.done).status).toBe(0);
    expect([requests.length > 1, await broker.count(queue)]).toEqual([true, 0]);
  });
});
