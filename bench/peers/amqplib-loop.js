// `send QUEUE` or `receive QUEUE COUNT`, with our guarantees: persistent and confirmed, or synced and then acked.
import { fdatasyncSync, readFileSync, writeSync } from 'node:fs';
import { connect } from 'amqplib';

const [action, queue, count] = process.argv.slice(2);
const connection = await connect(process.env.AMQP_URL, { noDelay: true });
const channel = await connection.createConfirmChannel();

if (action === 'send') {
  const lines = readFileSync(0, 'utf8').trimEnd().split('\n').values();
  const options = { persistent: true, mandatory: true, contentType: 'application/json' };
  const send = async () => {
    for (const line of lines)
      await new Promise((resolve) => channel.publish('pipeline', queue, Buffer.from(line), options, resolve));
  };
  await Promise.all(Array.from({ length: 2000 }, send));
} else {
  let waiting = [];
  let left = Number(count);
  await channel.prefetch(4000);
  await new Promise((resolve) => {
    const write = () => {
      writeSync(1, waiting.map(({ content }) => `${content}\n`).join(''));
      fdatasyncSync(1);
      channel.ack(waiting.at(-1), true);
      left -= waiting.length;
      waiting = [];
      if (left === 0) resolve();
    };
    channel.consume(queue, (message) => waiting.push(message) === 1 && setImmediate(write));
  });
}
await channel.close();
await connection.close();
