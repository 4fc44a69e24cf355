import type { ConsumeMessage } from 'amqplib';
import type { Failure } from '../../core/errors.ts';
import { redact } from '../../core/secrets.ts';
import { excerpt } from '../../core/text.ts';
import type { Broker } from './broker.ts';
import { HEADERS_VERSION, Header, metaOf, resendable } from './payload.ts';
import { Publisher } from './publisher.ts';
import { deadQueueOf, ensureQueue } from './topology.ts';

export function deliveriesOf({ properties }: ConsumeMessage): number {
  return (Number(properties.headers?.[Header.Deliveries]) || 0) + 1;
}

/**
 * Puts failed messages back, or into the dead letters. Classic queues keep no count of deliveries, so a returned message
 * is a copy with the count in a header. The caller acks the original only once the copy is confirmed.
 */
export class Returns {
  private readonly publisher: Publisher;
  private deadQueue: Promise<boolean> | undefined;

  /** `broker` is a connection of its own, because one that publishes can be blocked. */
  constructor(
    private readonly broker: Broker,
    private readonly queue: string,
  ) {
    this.publisher = new Publisher(broker);
  }

  get isBlocked(): boolean {
    return this.broker.isBlocked;
  }

  toQueue(message: ConsumeMessage): Promise<boolean> {
    return this.publish(this.queue, message, {});
  }

  /** Puts back a message that did not fail, as a copy whose deliveries the broker counts from zero. */
  renew(message: ConsumeMessage): Promise<boolean> {
    return this.publish(this.queue, message, { [Header.Deliveries]: deliveriesOf(message) - 1 });
  }

  async toDeadLetters(message: ConsumeMessage, { code, message: cause, facts }: Failure): Promise<boolean> {
    const dead = deadQueueOf(this.queue);
    const headers = {
      [Header.Error]: excerpt(redact(cause), 1000),
      [Header.Code]: code,
      [Header.Step]: redact(facts.step ?? ''),
      [Header.Time]: new Date().toISOString(),
    };
    // All wait for one creation, and so keep their order.
    this.deadQueue ??= ensureQueue(this.broker, dead);
    await this.deadQueue;
    if (await this.publish(dead, message, headers)) return true;
    // Someone has deleted it since.
    await ensureQueue(this.broker, dead);
    return this.publish(dead, message, headers);
  }

  async close(): Promise<void> {
    await this.publisher.close();
    await this.broker.close();
  }

  private publish(queue: string, message: ConsumeMessage, headers: object): Promise<boolean> {
    const { key, exchange } = metaOf(message);
    const own = {
      [Header.Version]: HEADERS_VERSION,
      [Header.Key]: key,
      [Header.Exchange]: exchange,
      [Header.Deliveries]: deliveriesOf(message),
    };
    return this.publisher.publish({
      exchange: '',
      key: queue,
      content: message.content,
      options: resendable(message.properties, { ...own, ...headers }),
    });
  }
}
