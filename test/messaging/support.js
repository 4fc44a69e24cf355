import { once } from 'node:events';
import { connect as connectSocket, createServer } from 'node:net';
import { connect } from 'amqplib';
import { SMTPServer } from 'smtp-server';
import { afterAll, beforeAll, onTestFinished } from 'vitest';
import { hasRabbitMq, startRabbitMq } from '../support/rabbitmq.js';
import { lacks, sandbox } from '../support/shell.js';

export const lacksBroker = lacks('rabbitmq-server', hasRabbitMq);
export const idsOf = (records) => records.map(({ id }) => id).sort((a, b) => a - b);
export const range = (count) => Array.from({ length: count }, (_, id) => id);

/** Starts one broker for the enclosing suite. */
export function useBroker(settings = () => ({})) {
  const broker = {};
  let queues = 0;
  beforeAll(async () => void Object.assign(broker, await startRabbitMq(await settings())));
  afterAll(() => broker.remove?.());

  broker.withChannel = async (action) => {
    const connection = (await connect(broker.url, { noDelay: true })).on('error', () => {});
    try {
      const channel = (await connection.createConfirmChannel()).on('error', () => {});
      const result = await action(channel);
      await channel.close();
      return result;
    } finally {
      await connection.close().catch(() => {});
    }
  };
  broker.count = (queue) => broker.withChannel(async (channel) => (await channel.checkQueue(queue)).messageCount);
  broker.consumers = (queue) =>
    broker.withChannel(async (channel) => (await channel.checkQueue(queue)).consumerCount).catch(() => 0);
  broker.has = (queue) =>
    broker.count(queue).then(
      () => true,
      () => false,
    );
  broker.fill = (queue, records) =>
    broker.withChannel((channel) => {
      for (const record of records)
        channel.sendToQueue(queue, Buffer.from(JSON.stringify(record)), { persistent: true });
      return channel.waitForConfirms();
    });

  /** A shell whose $Q is a new name. With `records`, another client has made that queue and filled it. */
  broker.shell = async (records, type = 'classic', settings = {}) => {
    const queue = `q${++queues}`;
    if (records) {
      const options = { durable: true, arguments: { 'x-queue-type': type, ...settings } };
      await broker.withChannel((channel) => channel.assertQueue(queue, options));
      await broker.fill(queue, records);
    }
    return { ...sandbox({ AMQP_URL: broker.url, Q: queue }), queue };
  };
  return broker;
}

/** Passes connections on to `port`, until `cut` breaks those that are open. */
export async function relay(port) {
  const sockets = new Set();
  const state = { bytes: 0, connections: 0 };
  const server = createServer({ noDelay: true }, (near) => {
    const far = connectSocket({ port, host: '127.0.0.1', noDelay: true });
    state.connections++;
    for (const [from, to] of [
      [near, far],
      [far, near],
    ]) {
      sockets.add(from);
      from.on('error', () => {}).on('close', () => to.destroy());
      from.on('data', ({ length }) => (state.bytes += length)).pipe(to);
    }
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const cut = () => {
    for (const socket of sockets) socket.destroy();
  };
  const close = () => {
    server.close();
    cut();
  };
  onTestFinished(close);
  return Object.assign(state, { url: `amqp://127.0.0.1:${server.address().port}`, cut, close });
}

/** A real SMTP server. Each mail is `{from, to, head, body}`, with the addresses of its envelope. */
export async function smtpServer(options = {}, port = 0) {
  const mails = [];
  const server = new SMTPServer({
    authOptional: true,
    allowInsecureAuth: true,
    disabledCommands: ['STARTTLS'],
    disableReverseLookup: true,
    closeTimeout: 100,
    async onData(stream, { envelope }, done) {
      const [head, ...body] = Buffer.concat(await stream.toArray())
        .toString()
        .split('\r\n\r\n');
      const to = envelope.rcptTo.map(({ address }) => address);
      mails.push({ from: envelope.mailFrom.address, to, head, body: body.join('\r\n\r\n') });
      done();
    },
    ...options,
  }).on('error', () => {});
  await once(server.listen(port, '127.0.0.1'), 'listening');
  onTestFinished(() => new Promise((resolve) => server.close(resolve)));
  return { url: `smtp://127.0.0.1:${server.server.address().port}`, mails };
}
