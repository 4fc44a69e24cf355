import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, test } from 'vitest';
import { httpServer } from '../support/http.js';
import { numbered, until } from '../support/shell.js';
import { idsOf, lacksBroker, range, relay, useBroker } from './support.js';

/** A service that refuses every request which holds the record with id 3. */
async function pickyService() {
  const taken = [];
  const { url, requests } = await httpServer(({ json }, response) => {
    if ([json].flat().some(({ id }) => id === 3)) return response.writeHead(422).end('bad order');
    taken.push(...[json].flat());
    return {};
  });
  return { url, taken, requests };
}

describe.skipIf(lacksBroker)('consuming', () => {
  const broker = useBroker();

  test.each([
    ['classic', 'msg receive --queue $Q --drain --max-deliveries 2 | push $URL'],
    ['quorum', 'pull $AMQP_URL --queue $Q --drain --max-deliveries 2 | process --set a=1 | push $URL --batch-size 4'],
    ['classic', 'pipeline run batches.yml'],
  ])('a poison message of a %s queue is dead once, and can be replayed: %s', async (type, command) => {
    const { sh, write, queue } = await broker.shell(numbered(10), type);
    const { url, taken } = await pickyService();
    write(
      'batches.yml',
      `pipeline:
        - message.receive: { queue: ${queue}, drain: true, maxBatchItems: 4, failureAction: drop }
        - push: ${url}`,
    );
    const { stderr } = await sh(`{ ${command.replace(/ \||$/, '; echo "status $?" >&2; }$&')}`, { env: { URL: url } });
    expect(stderr).toContain('status 3');
    expect(idsOf(taken)).toEqual(range(10).filter((id) => id !== 3));
    expect((await sh('msg receive --queue $Q.dead --ack peek --drain --meta')).records).toMatchObject([
      { key: queue, body: { id: 3 }, headers: { 'x-pipeline-error': expect.stringContaining('422') } },
    ]);
    expect((await sh('msg replay $Q && msg receive --queue $Q --drain && msg stat $Q')).records).toEqual([
      { queue, replayed: 1 },
      { id: 3 },
      { queue, messages: 0, consumers: 0, dead: 0 },
    ]);
  });

  test('each delivery gets its attempts', async () => {
    const { sh, read, queue } = await broker.shell(numbered(1));
    const { status } = await sh(
      `msg receive --queue $Q --drain --retry-attempts 3 --retry-delay 10ms --max-deliveries 2 --exec 'cat >> tries; false'`,
    );
    expect([status, read('tries'), await broker.count(`${queue}.dead`)]).toEqual([3, '{"id":0}\n'.repeat(6), 1]);
  });

  test('replay moves only what it is asked to', async () => {
    const { sh, queue } = await broker.shell(numbered(6));
    await sh('msg receive --queue $Q --drain --failure-action drop --exec false');
    const { records } = await sh(`msg replay $Q --filter 'id % 2 == 1' --limit 2 && msg receive --queue $Q --drain`);
    expect(records).toEqual([{ queue, replayed: 2 }, { id: 1 }, { id: 3 }]);
    expect(await broker.count(`${queue}.dead`)).toBe(4);
  });

  test('dead letters that replay passes over do not use up a delivery limit', async () => {
    const { sh, queue } = await broker.shell(numbered(3));
    const options = { arguments: { 'x-queue-type': 'quorum', 'x-delivery-limit': 2 } };
    await broker.withChannel((channel) => channel.assertQueue(`${queue}.dead`, options));
    await sh('msg receive --queue $Q --drain --failure-action drop --exec false');
    await sh(`for try in 1 2 3 4; do msg replay $Q --filter 'id == 9'; done`);
    const { records } = await sh(`msg receive --queue $Q.dead --drain --meta`);
    expect(records.map(({ headers }) => 'x-pipeline-error' in headers)).toEqual([true, true, true]);
  });

  test('--ack auto acks a message that failed', async () => {
    const { sh, queue } = await broker.shell(numbered(2));
    const { records } = await sh('msg receive --queue $Q --drain --ack auto --exec false; msg stat $Q');
    expect(records).toEqual([{ queue, messages: 0, consumers: 0, dead: 0 }]);
  });

  test('a dry run at the end of a pipe leaves the queue as it was', async () => {
    const { sh, queue } = await broker.shell(numbered(30));
    const { url, requests } = await httpServer();
    const { status, records } = await sh(`msg receive --queue $Q --drain | push ${url} --dry-run`);
    expect([status, records.length, requests.length, await broker.count(queue)]).toEqual([0, 30, 0, 30]);
  });

  test('an unwritable target acks nothing', async () => {
    const { sh, queue } = await broker.shell(numbered(5));
    expect((await sh('msg receive --queue $Q --drain | push /dev/full')).status).toBe(1);
    expect(await broker.count(queue)).toBe(5);
  });

  test.each([
    ['maxBatchItems: 5000, maxBatchWait: 1h, drain: true', 11_000, [5000, 5000, 1000]],
    ['maxBatchSize: 28, maxBatchWait: 1h, drain: true', 7, [3, 3, 1]],
    ['maxBatchSize: 1MB, maxBatchWait: 1h, drain: true', 3000, [3000]],
    ['maxBatchItems: 100, maxBatchWait: 1h, limit: 3', 7, [3]],
  ])('batches close by %s', async (options, count, sizes) => {
    const { sh, write, queue } = await broker.shell(numbered(count));
    write('r.yml', `pipeline:\n- message.receive: { queue: ${queue}, ${options} }\n- map: $.length`);
    expect((await sh('pipeline run r.yml')).records).toEqual(sizes);
  });

  test('a batch closes by time', async () => {
    const { start } = await broker.shell(numbered(3));
    const { url, requests } = await httpServer();
    start(`msg receive --queue $Q | push ${url} --batch-size 100 --batch-wait 200ms`);
    await until(() => requests.flatMap(({ json }) => json).length === 3);
  });

  test('a batch of 5,000 fills through a pipe', async () => {
    const { sh } = await broker.shell(numbered(10_000));
    const { url, requests } = await httpServer();
    await sh(`msg receive --queue $Q --drain | push ${url} --batch-size 5000 --batch-wait 1h`);
    expect(requests.map(({ json }) => json.length)).toEqual([5000, 5000]);
  });

  test('a stuck consumer of batches by size leaves most of the queue to others', async () => {
    const { start, write, queue } = await broker.shell(numbered(10_000));
    const { url, requests } = await httpServer((_, response) => response);
    write('r.yml', `pipeline:\n- message.receive: { queue: ${queue}, maxBatchSize: 100 }\n- push: ${url}`);
    start('pipeline run r.yml');
    await until(() => requests.length > 0);
    await sleep(1000);
    expect(await broker.count(queue)).toBeGreaterThan(8000);
  });

  test('two slow consumers share a queue evenly', async () => {
    const { start, queue } = await broker.shell([]);
    const { url, requests } = await httpServer(() => sleep(50, {}));
    for (const name of ['a', 'b']) start(`msg receive --queue $Q | push ${url}/${name}`);
    await until(async () => (await broker.consumers(queue)) >= 2);
    await broker.fill(queue, numbered(100));
    await until(() => requests.length === 100);
    expect(Math.abs(requests.filter(({ path }) => path === '/a').length - 50)).toBeLessThan(15);
  });

  test.each(['', '--ack auto'])('a reader that stalls for several heartbeats costs no connection %s', async (ack) => {
    const { sh } = await broker.shell(numbered(300).map(({ id }) => ({ id, text: 'x'.repeat(1000) })));
    const { records, stderr } = await sh(
      `msg receive --url "$AMQP_URL?heartbeat=1" --queue $Q --drain ${ack} | { read -r first; echo "$first"; sleep 5; cat; }`,
    );
    expect([idsOf(records), stderr]).toEqual([range(300), '']);
  });

  test('a consumer makes its queue again when it is deleted', async () => {
    const { sh, start, queue } = await broker.shell([]);
    const consumer = start('msg receive $Q --queue $Q --limit 1');
    await until(() => broker.consumers(queue));
    await broker.withChannel((channel) => channel.deleteQueue(queue));
    await until(() => consumer.stderr.includes('created'));
    await sh('msg send $Q 5');
    expect(await consumer.done).toMatchObject({ status: 0, records: [5] });
  });

  test('a consumer that has lost its broker still stops on a signal', async () => {
    const { start, queue } = await broker.shell([]);
    const line = await relay(broker.port);
    const consumer = start(`exec msg receive --queue $Q --url ${line.url} --grace 1h`);
    await until(() => broker.consumers(queue));
    line.close();
    await until(() => consumer.stderr.includes('Reconnecting'));
    consumer.kill('SIGTERM');
    expect((await consumer.done).status).toBe(143);
  });

  test('a tap leaves no dead letters behind', async () => {
    const { sh, start } = await broker.shell();
    const tap = start('msg receive $Q --tap --limit 1 --failure-action drop --exec false');
    await until(async () => (await sh('msg send $Q 1')).status === 0);
    expect((await tap.done).stderr).toMatch(/^(?!.*\.dead).*exited with status 1/s);
  });

  test('sort takes a whole queue, and acks it afterwards', async () => {
    const { sh, queue } = await broker.shell(numbered(500));
    const { records } = await sh('msg receive --queue $Q --drain | process --sort id --desc');
    expect([records, await broker.count(queue)]).toEqual([numbered(500).reverse(), 0]);
  });
});
