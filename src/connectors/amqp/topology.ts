import type { Options, Replies } from 'amqplib';
import { Failure, UsageError } from '../../core/errors.ts';
import { say } from '../../core/stderr.ts';
import { type Broker, brokerWords, Reply, replyOf } from './broker.ts';

export const DEFAULT_EXCHANGE = 'pipeline';

export const LONGEST_NAME = 255;

function checkName(what: string, name: string, shortest: number): void {
  if (name.length < shortest || Buffer.byteLength(name) > LONGEST_NAME)
    throw new UsageError(`${what} must be ${shortest} to ${LONGEST_NAME} bytes long.`);
}

export function deadQueueOf(queue: string): string {
  return `${queue}.dead`;
}

export function refusal(error: unknown): Failure {
  return error instanceof Failure
    ? error
    : new Failure('broker', `the broker refused: ${brokerWords(error)}`, { fatal: true });
}

export function noSuchQueue(queue: string): Failure {
  return new Failure('broker', `there is no queue "${queue}". Create it with: msg declare ${queue} KEY`, {
    fatal: true,
  });
}

/** Nothing if the thing that `check` looks for is not there. */
async function ifPresent<T>(check: Promise<T>): Promise<T | undefined> {
  try {
    return await check;
  } catch (error) {
    if (replyOf(error) === Reply.NotFound) return undefined;
    throw refusal(error);
  }
}

/** Only our own exchange is created. Any other that is missing is more likely a typo. */
export async function ensureExchange(broker: Broker, name: string): Promise<void> {
  checkName('the name of an exchange', name, 0);
  if (name === '' || (await ifPresent(broker.probe((channel) => channel.checkExchange(name))))) return;
  if (name !== DEFAULT_EXCHANGE) {
    throw new Failure(
      'broker',
      `there is no exchange "${name}". Create it on the broker, or leave out --exchange to use "${DEFAULT_EXCHANGE}".`,
      { fatal: true },
    );
  }
  await ifPresent(broker.probe((channel) => channel.assertExchange(name, 'topic', { durable: true })));
}

export async function inspectQueue(broker: Broker, queue: string): Promise<Replies.AssertQueue | undefined> {
  checkName('the name of a queue', queue, 1);
  return ifPresent(broker.probe((channel) => channel.checkQueue(queue)));
}

/** A queue that is there keeps its settings. Returns whether it was created. */
export async function ensureQueue(broker: Broker, queue: string, options: Options.AssertQueue = {}): Promise<boolean> {
  if (await inspectQueue(broker, queue)) return false;
  await ifPresent(broker.probe((channel) => channel.assertQueue(queue, { durable: true, ...options })));
  return true;
}

export async function bindQueue(broker: Broker, queue: string, exchange: string, keys: string[]): Promise<void> {
  if (keys.length === 0 || exchange === '') return;
  await broker
    .probe(async (channel) => {
      for (const key of keys) await channel.bindQueue(queue, exchange, key);
    })
    .catch((error) => {
      throw refusal(error);
    });
}

/** Creates a durable queue if need be, says so, and binds it. */
export async function declareQueue(broker: Broker, queue: string, exchange: string, keys: string[]): Promise<void> {
  for (const key of keys) checkName('a key', key, 0);
  if (keys.length > 0) await ensureExchange(broker, exchange);
  const isNew = await ensureQueue(broker, queue);
  await bindQueue(broker, queue, exchange, keys);
  if (isNew) say(`created the durable queue ${queue}${keys.length > 0 ? ` for ${keys.join(', ')}` : ''}.`);
}

/** Never removes a queue that holds messages, or that someone else reads. It is the connection's last use. */
export async function deleteIfEmpty(broker: Broker, queue: string): Promise<void> {
  const found = await inspectQueue(broker, queue);
  if (!found) return;
  let reason = 'it holds messages or has other consumers';
  if (found.messageCount === 0 && found.consumerCount === 0) {
    // The broker checks again, in one step with the deletion. For a quorum queue it cannot, and ends the connection.
    try {
      await broker.closeAfter((channel) => channel.deleteQueue(queue, { ifEmpty: true, ifUnused: true }));
      return;
    } catch (error) {
      if (replyOf(error) === Reply.AccessRefused) reason = brokerWords(error);
      else if (replyOf(error) !== Reply.PreconditionFailed)
        reason =
          'the broker cannot delete it only if it is empty, as with any quorum queue. Use rabbitmqctl delete_queue';
    }
  }
  say(`the queue ${queue} is kept, because ${reason}.`);
}
