import type { ConsumeMessage } from 'amqplib';
import type { Cancel } from '../../core/cancel.ts';
import { Item } from '../../engine/item.ts';
import type { Broker } from './broker.ts';
import { closeQuietly } from './broker.ts';
import { Header, metaOf, needsRenewal, payloadOf, resendable } from './payload.ts';
import { Publisher } from './publisher.ts';
import { deadQueueOf, inspectQueue, noSuchQueue } from './topology.ts';

const IN_FLIGHT = 200;
const ABOUT_THE_FAILURE = [Header.Deliveries, Header.Error, Header.Code, Header.Step, Header.Time];

/** Moves dead letters straight back to their queue, so that no other queue gets them twice. Returns how many. */
export async function replay(
  broker: Broker,
  queue: string,
  limit: number,
  passes: (item: Item) => unknown,
  stop: Cancel,
): Promise<number> {
  if (!(await inspectQueue(broker, queue))) throw noSuchQueue(queue);
  const dead = deadQueueOf(queue);
  // Only those that are there now: a message that fails again comes back to this queue.
  const count = (await inspectQueue(broker, dead))?.messageCount ?? 0;
  const channel = await broker.channel();
  const publisher = new Publisher(broker);
  const move = async (message: ConsumeMessage, key: string, without: Header[]): Promise<void> => {
    const headers = Object.entries(message.properties.headers ?? {}).filter(
      ([name]) => !without.includes(name as Header),
    );
    const options = resendable({ ...message.properties, headers: Object.fromEntries(headers) }, {});
    if (!(await publisher.publish({ exchange: '', key, content: message.content, options }))) throw noSuchQueue(key);
    channel.ack(message);
  };
  const moving: Promise<unknown>[] = [];
  const finishMoves = async (): Promise<void> => {
    for (const failure of await Promise.all(moving.splice(0))) if (failure) throw failure;
  };
  let moved = 0;
  try {
    for (let seen = 0; seen < count && moved < limit && !stop.reason; seen++) {
      const message = (await channel.get(dead)) as ConsumeMessage | false;
      if (!message) break;
      if (passes(new Item(payloadOf(message), { name: dead, meta: metaOf(message) }, 0, {}))) {
        moved++;
        moving.push(move(message, queue, ABOUT_THE_FAILURE).catch((error) => error));
      } else if (needsRenewal(message)) {
        moving.push(move(message, dead, []).catch((error) => error));
      }
      if (moving.length >= IN_FLIGHT) await finishMoves();
    }
  } finally {
    // The others go back to their places when the channel closes.
    await finishMoves().finally(() => closeQuietly(channel));
    await publisher.close();
  }
  return moved;
}
