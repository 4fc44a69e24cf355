import type { ConfirmChannel, ConsumeMessage } from 'amqplib';
import type { Link } from '../../core/ring.ts';
import { Ring } from '../../core/ring.ts';
import { closeQuietly } from './broker.ts';

export const MOST_PREFETCH = 65_535;

/** A message with its place among those that the broker has not heard about yet. */
export interface Received extends ConsumeMessage {
  link: Link<Received> | undefined;
  isAcked: boolean;
}

export interface ConsumerEvents {
  message(message: Received, consumer: Consumer): void;
  /** Its channel or its queue has gone, and the broker has taken back what was not acked. */
  lost(): void;
  /** The broker has cancelled it, because a message was held past the ack deadline. */
  overdue?(): void;
}

/** One channel that consumes a queue. Its messages can be acked only as long as it lasts. */
export class Consumer {
  prefetch = 0;
  isOpen = true;
  private tag: string | undefined;
  /** In the order of delivery. An acked one stays until its ack is sent. */
  private readonly unsettled = new Ring<Received>();
  private acks: Received[] = [];
  private tuning: Promise<void> = Promise.resolve();

  constructor(
    readonly channel: ConfirmChannel,
    private readonly queue: string,
    private readonly events: ConsumerEvents,
  ) {
    channel.on('close', () => this.lose());
  }

  get unacked(): number {
    return this.unsettled.size - this.acks.length;
  }

  /** Messages that have been neither acked nor requeued. */
  get held(): Received[] {
    return [...this.unsettled].filter(({ isAcked }) => !isAcked);
  }

  /** The broker applies a prefetch only to a new consumer. 0 pauses. */
  setPrefetch(prefetch: number): Promise<void> {
    if (prefetch === this.prefetch) return this.tuning;
    this.prefetch = prefetch;
    this.tuning = this.tuning.then(async () => {
      const old = this.tag;
      this.tag = undefined;
      // The new one starts first, so that a queue which deletes itself without consumers stays.
      if (prefetch > 0) {
        await this.channel.prefetch(prefetch);
        this.tag = (await this.channel.consume(this.queue, (message) => this.receive(message))).consumerTag;
      }
      if (old) await this.channel.cancel(old);
    });
    return this.tuning;
  }

  ack(message: Received): void {
    if (!this.isOpen || message.isAcked || !message.link?.value) return;
    message.isAcked = true;
    if (this.acks.push(message) === 1) setImmediate(() => this.sendAcks());
  }

  requeue(message: Received): void {
    if (this.isOpen && this.unsettled.remove(message.link)) this.quietly(() => this.channel.nack(message, false, true));
  }

  /** Messages in the queue that no consumer has. */
  async ready(): Promise<number> {
    this.sendAcks();
    return (await this.channel.checkQueue(this.queue)).messageCount;
  }

  /** What has not been acked goes back to the queue, in its place. */
  async close(): Promise<void> {
    this.sendAcks();
    const { isOpen } = this;
    this.isOpen = false;
    // A reply from the queue shows that it has seen the acks, which a quorum queue takes in its own time.
    if (isOpen) await this.channel.checkQueue(this.queue).catch(() => {});
    await closeQuietly(this.channel);
  }

  private receive(message: ConsumeMessage | null): void {
    if (!message) {
      // From 4.3 the ack deadline cancels a consumer. So does deleting its queue, but then this check fails.
      const explain = () => this.unacked > 0 && this.events.overdue?.();
      void this.ready()
        .then(explain, () => {})
        .then(() => closeQuietly(this.channel));
      return;
    }
    const { content, fields, properties } = message;
    const received: Received = { content, fields, properties, link: undefined, isAcked: false };
    received.link = this.unsettled.add(received);
    this.events.message(received, this);
  }

  /** One frame acks the whole finished prefix. */
  private sendAcks(): void {
    const { acks, unsettled, channel } = this;
    this.acks = [];
    if (!this.isOpen) return;
    let lastOfPrefix: Received | undefined;
    while (unsettled.first?.isAcked) lastOfPrefix = unsettled.shift();
    this.quietly(() => {
      if (lastOfPrefix) channel.ack(lastOfPrefix, true);
      for (const message of acks) if (unsettled.remove(message.link)) channel.ack(message);
    });
  }

  /** A channel that is closing throws, and its messages come again anyway. */
  private quietly(action: () => void): void {
    try {
      action();
    } catch (error) {
      if ((error as Error).name !== 'IllegalOperationError') throw error;
    }
  }

  private lose(): void {
    if (!this.isOpen) return;
    this.isOpen = false;
    this.events.lost();
  }
}
