import { randomUUID } from 'node:crypto';
import { connect } from 'amqplib';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { httpServer } from '../support/http.js';
import { hasRabbitMq, startRabbitMq } from '../support/rabbitmq.js';
import { lacks, sandbox } from '../support/shell.js';

const LINES = [
  '{"id":1,"big":9007199254740993,"price":1.10}',
  '{"id":2,"text":"é 😀 \\" \\\\ \\n $(false)"}',
  '{"id":3,"b":{"2":null,"1":[]}}',
  `{"id":4,"long":"${'x'.repeat(100_000)}"}`,
];
const textOf = (lines) => lines.map((line) => `${line}\n`).join('');
const ALL = textOf(LINES);

const lacksBroker = lacks('RabbitMQ', hasRabbitMq);
let broker;
let connection;
let channel;
beforeAll(async () => {
  if (lacksBroker) return;
  broker = await startRabbitMq();
  connection = await connect(broker.url);
  channel = await connection.createConfirmChannel();
});
afterAll(async () => {
  await connection?.close();
  await broker?.remove();
});

const newQueue = async () => (await channel.assertQueue(randomUUID())).queue;
const refusing = () => httpServer((_, response) => response.writeHead(403).end());

/**
 * Given `in.ndjson` with the same lines, each returns the arguments of `pull`: `working` to read the lines,
 * `broken` to fail, and `consuming` to read them only once, if the connector can.
 */
const SOURCES = {
  file: () => ({ working: 'in.ndjson', broken: 'absent.ndjson', consuming: 'in.ndjson --state s' }),
  stdio: () => ({ working: '- < in.ndjson', broken: '- < not-json' }),
  exec: () => ({ working: "--exec 'cat in.ndjson'", broken: "--exec 'cat in.ndjson; exit 9'" }),
  async http(lines) {
    const { url } = await httpServer((_, response) =>
      response.setHeader('content-type', 'application/json').end(`[${lines}]`),
    );
    return { working: url, broken: (await refusing()).url, consuming: `${url} --state s --cursor id` };
  },
  async amqp(lines) {
    const queue = await newQueue();
    for (const line of lines) channel.sendToQueue(queue, Buffer.from(line), { contentType: 'application/json' });
    await channel.waitForConfirms();
    const working = `${broker.url} --queue ${queue} --drain`;
    return { working, broken: `${broker.url} --queue absent --drain`, consuming: working };
  },
};

/** Each returns the arguments of `push`, `working` and `broken`, and a way to read what has `arrived`. */
const SINKS = {
  file: (box) => ({ working: 'out --append', broken: 'in.ndjson/out --append', arrived: () => outOf(box) }),
  stdio: (box) => ({ working: '- >> out', broken: '- > /dev/full', arrived: () => outOf(box) }),
  exec: (box) => ({ working: "--exec 'cat >> out'", broken: '--exec false', arrived: () => outOf(box) }),
  async http() {
    const { url, requests } = await httpServer();
    return { working: url, broken: (await refusing()).url, arrived: () => textOf(requests.map(({ text }) => text)) };
  },
  async amqp() {
    const queue = await newQueue();
    const lines = [];
    async function arrived() {
      const message = await channel.get(queue, { noAck: true });
      if (!message) return textOf(lines);
      lines.push(message.content.toString());
      return arrived();
    }
    return { working: `${broker.url} --queue ${queue}`, broken: `${broker.url} --key unrouted`, arrived };
  },
};
const outOf = (box) => (box.exists('out') ? box.read('out') : '');

function boxWith(lines) {
  const box = sandbox();
  box.write('in.ndjson', textOf(lines));
  box.write('not-json', `${ALL}{\n`);
  return box;
}

function expectPlainFailure({ status, stderr }) {
  expect(status, stderr).toBe(1);
  expect(stderr).toMatch(/^pipeline: \S/);
  expect(stderr).not.toMatch(/^\s+at /m);
}

for (const [name, open] of Object.entries(SOURCES)) {
  describe.skipIf(name === 'amqp' && lacksBroker)(`${name} as a source`, () => {
    const setUp = async (lines = LINES) => ({ box: boxWith(lines), ...(await open(lines)) });
    const cannotConsume = name === 'stdio' || name === 'exec';

    test.each([
      ['gives every record in order, byte for byte', LINES, '', ALL],
      ['gives nothing when it is empty', [], '', ''],
      ['ends at a limit', LINES, '--limit 2', textOf(LINES.slice(0, 2))],
      ['ends after a match', LINES, "--until 'id == 3'", textOf(LINES.slice(0, 3))],
    ])('%s', async (_, lines, flags, stdout) => {
      const { box, working } = await setUp(lines);
      expect(await box.sh(`pull ${working} ${flags}`)).toMatchObject({ status: 0, stderr: '', stdout });
    });

    test('ends quietly when its reader does', async () => {
      const { box, working } = await setUp();
      const result = await box.sh(`{ pull ${working}; echo $? >&2; } | head -1`);
      expect(result).toMatchObject({ stdout: textOf([LINES[0]]), stderr: '0\n' });
    });

    test('fails the whole pipe, which leaves the old file', async () => {
      const { box, broken } = await setUp();
      box.write('out', 'old\n');
      expectPlainFailure(await box.sh(`pull ${broken} | push out`));
      expect(box.read('out')).toBe('old\n');
    });

    test.skipIf(cannotConsume)('lets go of records once they are delivered, and no sooner', async () => {
      const { box, consuming } = await setUp();
      await box.sh(`pull ${consuming} | push --exec true --dry-run`);
      await box.sh(`pull ${consuming} | process --map '$' | push --exec true --dry-run`);
      await box.sh(`pull ${consuming} | process --map '$' | push --exec 'kill -9 $PPID'`);
      for (const _ of ['delivers', 'repeats nothing']) {
        expect(await box.sh(`pull ${consuming} | push out --append`)).toMatchObject({ status: 0, stderr: '' });
        expect(box.read('out')).toBe(ALL);
      }
    });
  });
}

for (const [name, open] of Object.entries(SINKS)) {
  describe.skipIf(name === 'amqp' && lacksBroker)(`${name} as a sink`, () => {
    async function setUp(lines = LINES) {
      const box = boxWith(lines);
      return { box, ...(await open(box)) };
    }

    test.each([
      ['delivers every record in order, byte for byte', LINES],
      ['delivers nothing for empty input', []],
    ])('%s', async (_, lines) => {
      const { box, working, arrived } = await setUp(lines);
      expect(await box.sh(`push ${working} < in.ndjson`)).toMatchObject({ status: 0, stdout: '', stderr: '' });
      expect(await arrived()).toBe(textOf(lines));
    });

    test('leaves records at their source when it fails, and confirms them when it works', async () => {
      const { box, working, broken, arrived } = await setUp();
      expectPlainFailure(await box.sh(`pull in.ndjson --state s | push ${broken}`));
      for (const _ of ['delivers', 'repeats nothing']) {
        expect((await box.sh(`pull in.ndjson --state s | push ${working}`)).status).toBe(0);
        expect(await arrived()).toBe(ALL);
      }
    });

    // What a dry run shows goes to stdout too.
    test.skipIf(name === 'stdio')('only shows the records in a dry run', async () => {
      const { box, working, arrived } = await setUp();
      const { status, records } = await box.sh(`push ${working} --dry-run < in.ndjson`);
      expect([status, records.length, await arrived()]).toEqual([0, LINES.length, '']);
    });
  });
}
