import { connect } from 'amqplib';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { httpServer } from '../support/http.js';
import { hasRabbitMq, startRabbitMq } from '../support/rabbitmq.js';
import { lacks, numbered, parseLines, sandbox, until } from '../support/shell.js';
import { idsOf, KILLS, killAtRandom, PROCESS, processed, range, sorted, startPipe } from './support.js';

describe.skipIf(lacks('RabbitMQ', hasRabbitMq))('a queue through a shell pipe', () => {
  let broker;
  let connection;
  let channel;
  let queues = 0;
  beforeAll(async () => {
    broker = await startRabbitMq();
    connection = await connect(broker.url, { noDelay: true });
    channel = await connection.createConfirmChannel();
  });
  afterAll(async () => {
    await connection?.close();
    await broker?.remove();
  });

  async function queueOf(count) {
    const name = `q${queues++}`;
    await channel.assertQueue(name, { durable: true });
    const queue = {
      name,
      sent: 0,
      receive: `msg receive --queue ${name}`,
      box: sandbox({ AMQP_URL: broker.url }),
      async add(more) {
        for (const id of range(more, queue.sent)) channel.sendToQueue(name, Buffer.from(JSON.stringify({ id })));
        queue.sent += more;
        await channel.waitForConfirms();
      },
      /** Unacked messages come back a moment after their consumer has gone. */
      holds: (left) =>
        expect.poll(async () => (await channel.checkQueue(name)).messageCount, { timeout: 10_000 }).toBe(left),
    };
    await queue.add(count);
    return queue;
  }
  const slowly = () => new Promise((resolve) => setTimeout(resolve, 5, {}));
  const received = (server) => idsOf(server.requests.flatMap(({ json }) => json));

  test('undisturbed, every record arrives once and in order', async () => {
    const { box, receive, holds } = await queueOf(2000);
    const server = await httpServer();
    const pipe = startPipe(box, [`${receive} --drain`, PROCESS, `push ${server.url} --batch-size 7`]);
    expect([await pipe.statuses(), pipe.stderr]).toEqual([[0, 0, 0], '']);
    expect(received(server)).toEqual(processed(2000));
    await holds(0);
  });

  test(`${KILLS} kills lose no record`, { timeout: 60_000 + KILLS * 10_000 }, async () => {
    const queue = await queueOf(0);
    const accepted = new Set();
    // A request counts only if its sender lived to hear the answer.
    const server = await httpServer(async ({ json, socket }) => {
      await slowly();
      if (!socket.destroyed) for (const { id } of json) accepted.add(id);
      return {};
    });
    const commands = [`${queue.receive} --drain`, PROCESS, `push ${server.url} --batch-size 7 --concurrency 2`];
    await killAtRandom(queue.box, commands, { feed: () => queue.add(150), progress: () => server.requests.length });
    await until(async () => (await channel.checkQueue(queue.name)).consumerCount === 0);
    expect(await startPipe(queue.box, commands).statuses()).toEqual([0, 0, 0]);
    expect(sorted([...accepted])).toEqual(processed(queue.sent));
    await queue.holds(0);
  });

  test.each(['', '--batch-size 4'])('a refused record is dead-lettered with its cause: push %s', async (flags) => {
    const { box, receive, name, holds } = await queueOf(10);
    const accepted = [];
    const server = await httpServer(({ json }, response) => {
      if (idsOf([json].flat()).includes(3)) return response.writeHead(422).end('no threes');
      accepted.push(...idsOf([json].flat()));
      return {};
    });
    const commands = [`${receive} --drain --failure-action drop`, 'process --set a=1', `push ${server.url} ${flags}`];
    expect((await startPipe(box, commands).statuses())[0]).toBe(3);
    expect(sorted(accepted)).toEqual([0, 1, 2, 4, 5, 6, 7, 8, 9]);
    const dead = await channel.get(`${name}.dead`, { noAck: true });
    expect(dead.content.toString()).toBe('{"id":3}');
    expect(JSON.stringify(dead.properties.headers)).toContain('422');
    await holds(0);
  });

  test('an outage at the far end counts against no message', async () => {
    const { box, receive, holds } = await queueOf(5);
    const server = await httpServer((_, response) => (server.requests.length < 4 ? response.writeHead(503).end() : {}));
    const commands = [`${receive} --drain --failure-action drop`, 'process --set a=1', `push ${server.url}`];
    expect(await startPipe(box, commands).statuses()).toEqual([0, 0, 0]);
    expect(sorted(received(server).slice(3))).toEqual(range(5));
    await holds(0);
  });

  test.each([
    ['| head -3', 3],
    ['| process --limit 3 | push', 3],
    ['| process --set a=1 | process --limit 3 | push out.ndjson; cat out.ndjson', 3],
    ['| process --set a=1 | head -3', 3],
    ['| process --limit 3 --sort id | push', 3],
    ['| process --limit 3 | process --sort id', 3],
    ['| (sleep 2; process --limit 3)', 3],
    ['| (head -1; process --limit 2)', 3],
    [`| sh -c 'while read -r line; do echo "$line"; case $line in *2*) kill -9 $$; esac; done' 2>/dev/null`, 3],
    ['| sleep 2', 0],
    ['| no-such-command 2>/dev/null', 0],
    ['| push --no-such-flag 2>/dev/null', 0],
    ['| process --set a=1 | push /dev/full 2>/dev/null', 0],
    ['| push missing/out.ndjson 2>/dev/null', 0],
    ['| push missing/out.ndjson --append 2>/dev/null', 0],
    ['>/dev/full 2>/dev/null', 0],
  ])('msg receive %s takes %i', async (rest, taken) => {
    const { box, receive, holds } = await queueOf(50);
    const { records, stderr } = await box.sh(`${receive} ${rest}`);
    expect([idsOf(records), stderr.replace('Killed\n', '')]).toEqual([range(taken), '']);
    await holds(50 - taken);
  });

  test('a late reader that then fails has acked nothing', async () => {
    const { box, receive, holds } = await queueOf(5);
    const { stderr } = await box.sh(`${receive} | (sleep 2; push /dev/full)`);
    expect(stderr).toMatch(/cannot write \/dev\/full: no space left/);
    await holds(5);
  });

  test.each(['push', '(sleep 1; push)'])('other writers of the pipe keep their place before %s', async (reader) => {
    const { box, receive, holds } = await queueOf(4);
    const writers = `echo '{"id":0}'; ${receive} --limit 2; echo '{"id":9}'; ${receive} --drain`;
    expect(idsOf((await box.sh(`(${writers}) | ${reader}`)).records)).toEqual([0, 0, 1, 9, 2, 3]);
    await holds(0);
  });

  test('a second writer that comes after a sort has ended keeps its messages', async () => {
    const { box, receive, holds } = await queueOf(10);
    const result = await box.sh(`(${receive} --limit 4; ${receive} --drain) | process --sort id --desc`);
    expect([idsOf(result.records), result.status]).toEqual([[3, 2, 1, 0], 1]);
    expect(result.stderr).toContain('more input came after sort had ended');
    await holds(6);
  });

  test.each([
    ['ten records into a batch of 1,000', 10, '--drain', 'process --set a=1', 1000],
    ['the same at a limit', 10, '--limit 10', 'process --set a=1', 1000],
    ['a batch larger than any prefetch', 70_000, '--drain', 'process --set a=1', 100_000],
    ['a windowed aggregate', 300, '--drain', `process --aggregate '{id: collect(id)}' --window 1h`, 5],
    ['a whole aggregate', 300, '--drain', `process --aggregate '{id: collect(id)}'`, 5],
  ])('no deadlock: %s', async (_, count, end, middle, size) => {
    const { box, receive, holds } = await queueOf(count);
    const server = await httpServer();
    const pipe = startPipe(box, [
      `${receive} ${end}`,
      middle,
      `push ${server.url} --batch-size ${size} --batch-wait 1h`,
    ]);
    expect(await pipe.statuses(), pipe.stderr).toEqual([0, 0, 0]);
    expect(received(server).flat()).toEqual(range(count));
    await holds(0);
  });

  test.each([
    ['the whole pipe', '', (pipe) => pipe.killGroup('SIGINT'), [130, 130, 130]],
    ['the whole pipe under --ack auto', '--ack auto', (pipe) => pipe.killGroup('SIGINT'), [130, 130, 130]],
    ['the first command', '', (pipe) => pipe.signalOne(0, 'SIGTERM'), [143, 0, 0]],
    ['the middle command', '', (pipe) => pipe.signalOne(1, 'SIGTERM'), [143, 143, 0]],
    ['the last command', '', (pipe) => pipe.signalOne(2, 'SIGTERM'), [143, 143, 143]],
  ])('a signal to %s drains and settles it', async (_, flags, stop, statuses) => {
    const { box, receive, holds } = await queueOf(3000);
    const server = await httpServer(slowly);
    const commands = [`${receive} ${flags}`, 'process --set a=1', `push ${server.url} --batch-size 13 --batch-wait 1h`];
    const pipe = startPipe(box, commands);
    await until(() => server.requests.length > 3);
    await stop(pipe);
    expect([await pipe.statuses(), pipe.stderr]).toEqual([statuses, '']);
    const ids = received(server);
    expect(ids).toEqual(range(ids.length));
    await holds(3000 - ids.length);
  });

  test('a file with content needs --append or --overwrite', async () => {
    const { box, receive, holds } = await queueOf(3);
    box.write('out.ndjson', numbered(1));
    const refused = await box.sh(`${receive} --drain | push out.ndjson`);
    expect([refused.status, refused.stderr]).toEqual([2, expect.stringContaining('--append')]);
    await holds(3);
    await box.sh(`${receive} --limit 2 | push out.ndjson --append`);
    expect(idsOf(parseLines(box.read('out.ndjson')))).toEqual([0, 0, 1]);
    await box.sh(`${receive} --drain | push out.ndjson --overwrite`);
    expect(idsOf(parseLines(box.read('out.ndjson')))).toEqual([2]);
    await holds(0);
  });

  test.each([
    ["process --filter 'id >= 40' | push URL --dry-run", 10],
    ['process --set a=1 | (sleep 1; push URL --dry-run)', 50],
  ])('a dry run at the far end acks nothing: %s', async (rest, shown) => {
    const { box, receive, holds } = await queueOf(50);
    const server = await httpServer();
    const { records } = await box.sh(`${receive} --drain | ${rest.replace('URL', server.url)}`);
    expect([records.length, server.requests]).toEqual([shown, []]);
    await holds(50);
  });

  test('--require-link passes a link and refuses another reader', async () => {
    const { box, receive } = await queueOf(5);
    expect(idsOf((await box.sh(`${receive} --limit 2 --require-link | push`)).records)).toEqual([0, 1]);
    expect((await box.sh(`${receive} --require-link | cat`)).stderr).toContain('no pipeline command is linked');
    expect(idsOf((await box.sh(`${receive} --drain`)).records)).toEqual([2, 3, 4]);
  });
});
