import type { ConfirmChannel, Message, Options } from 'amqplib';
import { CANCELLED, type Cancel } from '../../core/cancel.ts';
import { Failure } from '../../core/errors.ts';
import type { Link } from '../../core/ring.ts';
import { Ring } from '../../core/ring.ts';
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

interface Pending {
  publication: Publication;
  link: Link<Pending> | undefined;
  wasReturned: boolean;
  abort: Cancel | undefined;
  resolve(isRouted: boolean): void;
  reject(failure: Failure): void;
}

/** Publishes with confirms. What a lost channel had not confirmed is sent again, in order. */
export class Publisher {
  private channel: ConfirmChannel | undefined;
  private opening = false;
  private readonly pending = new Ring<Pending>();
  private readonly watched = new WeakSet<Cancel>();
  /** Known once the broker has refused a message for its size. */
  private largest = Number.POSITIVE_INFINITY;

  /** `prepare` runs before each new channel, to declare what a restart may have lost. */
  constructor(
    private readonly broker: Broker,
    private readonly prepare: () => Promise<void> = async () => {},
  ) {}

  /**
   * Resolves once the broker has the message: false if it was mandatory and no queue took it. After `abort` it rejects,
   * and the message is not sent again.
   */
  publish(publication: Publication, abort?: Cancel): Promise<boolean> {
    return new Promise((resolve, reject) => {
      abort?.throwIfCancelled();
      if (abort && !this.watched.has(abort)) this.watch(abort);
      const entry: Pending = { publication, link: undefined, wasReturned: false, abort, resolve, reject };
      entry.link = this.pending.add(entry);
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

  /** One listener serves the thousands of messages that share a signal. They stay pending, so that returns still find theirs. */
  private watch(abort: Cancel): void {
    this.watched.add(abort);
    abort.on((reason) => {
      for (const entry of this.pending) if (entry.abort === abort) entry.reject(reason);
    });
  }

  private send(entry: Pending, channel: ConfirmChannel): void {
    const { exchange, key, content, options } = entry.publication;
    if (content.length > this.largest) {
      const message = `the message is ${formatSize(content.length)}, and the broker takes at most ${formatSize(this.largest)}. Send less, or raise its max_message_size.`;
      this.fail(entry, new Failure('size', message));
      return;
    }
    entry.wasReturned = false;
    try {
      channel.publish(exchange, key, content, options, (error) => {
        if (!error && this.pending.remove(entry.link)) entry.resolve(!entry.wasReturned);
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
      const sent = entry.publication;
      if (
        entry.wasReturned ||
        sent.key !== fields.routingKey ||
        sent.exchange !== fields.exchange ||
        !sent.content.equals(content)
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
        if (entry.abort?.reason) this.pending.remove(entry.link);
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
    if (this.pending.remove(entry.link)) entry.reject(failure);
  }

  private failAll(failure: Failure): void {
    for (const entry of [...this.pending]) this.fail(entry, failure);
  }
}
