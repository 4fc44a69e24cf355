import type { ConfirmChannel, Message, Options } from 'amqplib';
import { CANCELLED } from '../../core/cancel.ts';
import { Failure } from '../../core/errors.ts';
import { formatSize } from '../../core/units.ts';
import { type Broker, brokerWords, closeQuietly, Reply, replyOf } from './broker.ts';
import { refusal } from './topology.ts';

const NACK_PATIENCE = 1000;

export interface Publication {
  exchange: string;
  key: string;
  content: Buffer;
  options: Options.Publish;
}

interface Pending extends Publication {
  wasReturned: boolean;
  /** It timed out or was cancelled, and is not to be sent again. */
  isAbandoned?(): boolean;
  resolve(isRouted: boolean): void;
  reject(failure: Failure): void;
}

/** Publishes with confirms. What a lost channel had not confirmed is sent again, in order. */
export class Publisher {
  private channel: ConfirmChannel | undefined;
  private opening = false;
  private readonly pending = new Set<Pending>();
  /** Known once the broker has refused a message for its size. */
  private largest = Number.POSITIVE_INFINITY;

  /** `prepare` runs before each new channel, to declare what a restart may have lost. */
  constructor(
    private readonly broker: Broker,
    private readonly prepare: () => Promise<void> = async () => {},
  ) {}

  /** Resolves once the broker has the message: false if it was mandatory and no queue took it. */
  publish({ exchange, key, content, options }: Publication, isAbandoned?: () => boolean): Promise<boolean> {
    return new Promise((resolve, reject) => {
      const entry = { exchange, key, content, options, wasReturned: false, isAbandoned, resolve, reject };
      this.pending.add(entry);
      if (this.channel) this.send(entry, this.channel);
      else void this.reopen();
    });
  }

  async close(): Promise<void> {
    const { channel } = this;
    this.channel = undefined;
    this.failAll(CANCELLED);
    if (channel) await closeQuietly(channel);
  }

  private send(entry: Pending, channel: ConfirmChannel): void {
    const { exchange, key, content, options } = entry;
    if (content.length > this.largest) {
      const message = `the message is ${formatSize(content.length)}, and the broker takes at most ${formatSize(this.largest)}. Send less, or raise its max_message_size.`;
      this.fail(entry, new Failure('size', message));
      return;
    }
    entry.wasReturned = false;
    try {
      channel.publish(exchange, key, content, options, (error) => {
        if (!error && this.pending.delete(entry)) entry.resolve(!entry.wasReturned);
        else if (/nack/.test(error?.message)) setTimeout(() => this.noteNack(entry, channel), NACK_PATIENCE);
      });
    } catch (error) {
      // A closing channel throws too, and then the message goes out on the next one.
      if ((error as Error).name !== 'IllegalOperationError')
        this.fail(entry, new Failure('message', `cannot send this message: ${(error as Error).message}`));
    }
  }

  /** A broker that is shutting down turns messages away too. Then the channel ends, and the next one sends them. */
  private noteNack(entry: Pending, channel: ConfirmChannel): void {
    if (this.channel !== channel) return;
    const message = 'the broker turned the message away. Its queue may be full.';
    this.fail(entry, new Failure('refused', message, { transient: true, outage: true }));
  }

  /** A return has no delivery tag, but it comes before its confirm and in the order of publishing. */
  private noteReturn({ fields, content }: Message): void {
    for (const entry of this.pending) {
      if (
        entry.wasReturned ||
        entry.key !== fields.routingKey ||
        entry.exchange !== fields.exchange ||
        !entry.content.equals(content)
      )
        continue;
      entry.wasReturned = true;
      return;
    }
  }

  private async reopen(): Promise<void> {
    if (this.opening || this.pending.size === 0) return;
    this.opening = true;
    try {
      await this.prepare();
      const channel = await this.broker.channel();
      channel.on('return', (message) => this.noteReturn(message));
      channel.on('error', (error) => this.noteRefusal(error));
      channel.on('close', () => {
        if (this.channel !== channel) return;
        this.channel = undefined;
        setImmediate(() => this.reopen());
      });
      this.channel = channel;
      for (const entry of [...this.pending]) {
        if (entry.isAbandoned?.()) this.pending.delete(entry);
        else this.send(entry, channel);
      }
    } catch (error) {
      this.failAll(refusal(error));
    }
    this.opening = false;
  }

  /** The broker closes the channel over one message. Sending all again would loop unless we learn which. */
  private noteRefusal(error: Error): void {
    const limit =
      replyOf(error) === Reply.PreconditionFailed &&
      /larger than (?:configured )?max size (\d+)/.exec(brokerWords(error));
    if (limit) this.largest = Number(limit[1]);
    else this.failAll(refusal(error));
  }

  private fail(entry: Pending, failure: Failure): void {
    if (this.pending.delete(entry)) entry.reject(failure);
  }

  private failAll(failure: Failure): void {
    for (const entry of this.pending) this.fail(entry, failure);
  }
}
