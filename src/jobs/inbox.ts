import type { ConfirmChannel, ConsumeMessage } from 'amqplib';
import type { Broker } from '../connectors/amqp/broker.ts';

/** A queue that lasts exactly as long as its owner's connection, so that others can tell whether the owner is there. */
export async function openInbox(
  broker: Broker,
  role: string,
  onMessage: (message: ConsumeMessage) => void,
): Promise<{ name: string; channel: ConfirmChannel }> {
  const name = `pipeline.${role}.${crypto.randomUUID()}`;
  const channel = await broker.channel();
  await channel.assertQueue(name, { exclusive: true, durable: false, autoDelete: true });
  await channel.consume(name, (message) => message && onMessage(message), { noAck: true });
  return { name, channel };
}
