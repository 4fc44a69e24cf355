import type { Cancel } from '../../core/cancel.ts';
import { clock } from '../../core/clock.ts';
import type { Failure } from '../../core/errors.ts';
import { say } from '../../core/stderr.ts';
import { outageDelay, rest } from '../../core/wait.ts';
import { Claim, type Outcome } from '../../engine/claim.ts';
import { Item, type Origin } from '../../engine/item.ts';
import type { Run } from '../../engine/run.ts';
import { failed } from '../../engine/stage.ts';
import type { Consumer, Received } from './consumer.ts';
import type { ReceiveOptions } from './index.ts';
import { metaOf, payloadOf, withMeta } from './payload.ts';
import { deliveriesOf, type Returns } from './returns.ts';
import { deadQueueOf } from './topology.ts';

/** A message in our hands. It is the origin of its records, so `$meta` is made only when it is read. */
class Delivery implements Origin {
  tries = 0;
  alone = false;

  constructor(
    readonly message: Received,
    readonly consumer: Consumer,
    private readonly queue: string,
  ) {}

  get name(): string {
    return `queue ${this.queue}, key ${this.meta.key}`;
  }

  get meta(): Record<string, unknown> {
    return metaOf(this.message);
  }
}

export interface DeliveryEvents {
  /** A record is ready, or one has been settled. */
  change(): void;
  /** A message has left our hands. It does not count if its channel was lost before we started on it. */
  settled(counts: boolean): void;
}

/** The pause before a failed message goes back, times the number of its deliveries. */
const RETURN_PAUSE = 200;

/** Follows each message from its arrival to its ack, through retries, outages and the failure action. */
export class Deliveries {
  /** In the steps, or waiting for another try. */
  open = 0;
  /** Failed messages on their way back to the queue. */
  returning = 0;
  private ready: Delivery[] = [];
  private outages = 0;
  private pausedUntil = 0;

  constructor(
    private readonly queue: string,
    private readonly options: ReceiveOptions,
    private readonly returns: Returns,
    private readonly run: Run,
    private readonly events: DeliveryEvents,
    /** The source has ended, so nothing can be tried again. */
    private readonly ended: Cancel,
  ) {
    ended.on(() => {
      this.open -= this.ready.splice(0).length;
    });
  }

  /** A run can turn out to be a dry one later, when the command that reads it says so. */
  private get mode(): 'delivered' | 'auto' | 'peek' {
    const { ack = this.options.autoack ? 'auto' : 'delivered' } = this.options;
    return this.run.dryRun ? 'peek' : ack === 'manual' ? 'delivered' : ack;
  }

  get peeks(): boolean {
    return this.mode === 'peek';
  }

  /** How long consuming still pauses for an outage. */
  get pause(): number {
    return Math.max(this.pausedUntil - clock(), 0);
  }

  get isProbing(): boolean {
    return this.outages > 0 && this.open > this.ready.length;
  }

  get waiting(): number {
    return this.ready.length;
  }

  add(message: Received, consumer: Consumer): void {
    this.open++;
    if (this.ready.push(new Delivery(message, consumer, this.queue)) === 1) this.events.change();
  }

  /** The records that may go now. After an outage, one goes first to see whether it is over. */
  take(): Item[] {
    if (this.pause > 0 || this.isProbing) return [];
    const taken = this.ready.splice(0, this.outages > 0 ? 1 : this.ready.length);
    const live = taken.filter(({ consumer }) => consumer.isOpen);
    for (let lost = taken.length - live.length; lost > 0; lost--) this.close(false);
    return live.map((delivery) => this.itemOf(delivery));
  }

  private itemOf(delivery: Delivery): Item {
    const payload = payloadOf(delivery.message);
    const claim = new Claim(this.mode === 'delivered' ? 'message' : 'written', (outcome) =>
      this.settle(delivery, outcome),
    );
    claim.alone = delivery.alone || this.outages > 0;
    return new Item(this.options.meta ? withMeta(delivery.meta, payload) : payload, delivery, 0, this.run.scope, claim);
  }

  private settle(delivery: Delivery, outcome: Outcome): void {
    const failure = outcome.kind === 'failed' ? outcome.failure : undefined;
    if (outcome.kind !== 'released' && !failure?.facts.outage) this.outages = 0;
    if (failure && this.mode === 'delivered') {
      this.fail(delivery, failure).catch((error) => this.run.finish(failed(error)));
      return;
    }
    if (failure) {
      say(failure.describe());
      this.run.counters.logged++;
    }
    // A released message goes back when the channel closes. Sooner, and it would only come again.
    if (outcome.kind !== 'released' && !this.peeks) delivery.consumer.ack(delivery.message);
    this.close(true);
  }

  private async fail(delivery: Delivery, failure: Failure): Promise<void> {
    const { outage, together, retryAfter = 0 } = failure.facts;
    const { retryAttempts, retryDelay } = this.options;
    const isByHand = failure.code === 'nack' || failure.code === 'drop';
    if (outage && this.pause === 0) {
      if (this.outages === 0) say(`${failure.describe()}. Pausing until it is back; no message is dropped for this.`);
      this.pausedUntil = clock() + Math.max(outageDelay(this.outages++), retryAfter);
    }
    if (together && !outage) delivery.alone = true;
    if (!outage && !together) {
      if (isByHand || ++delivery.tries >= retryAttempts) return this.giveUp(delivery, failure);
      await rest(retryDelay, this.ended);
    }
    if (this.ended.reason) {
      this.run.counters.returned++;
      return this.close(true);
    }
    this.ready.push(delivery);
    this.ready.sort((a, b) => a.message.fields.deliveryTag - b.message.fields.deliveryTag);
    this.events.change();
  }

  private async giveUp({ message, consumer }: Delivery, failure: Failure): Promise<void> {
    const { failureAction, maxDeliveries } = this.options;
    const count = deliveriesOf(message);
    const isDead =
      (failure.code === 'nack' ? 'nack' : failure.code === 'drop' ? 'drop' : failureAction) === 'drop' ||
      count >= maxDeliveries;
    this.returning++;
    this.close(true);
    try {
      if (!isDead) await rest(RETURN_PAUSE * count, this.ended);
      if (!consumer.isOpen) return;
      if (isDead && this.options.tap) {
        // A tap reads copies, and would leave a queue of dead letters behind under a name that nobody knows.
        this.run.counters.logged++;
        say(failure.describe());
        return consumer.ack(message);
      }
      // Confirm first: a crash between these two steps then repeats a message instead of losing it.
      const isPlaced = await (isDead
        ? this.returns.toDeadLetters(message, failure)
        : this.returns.toQueue(message).catch(() => false));
      if (isPlaced) consumer.ack(message);
      else consumer.requeue(message);
      this.run.counters[isDead ? 'deadLettered' : 'returned']++;
      say(
        `${failure.describe()} (${isDead ? `moved to ${deadQueueOf(this.queue)}` : `returned to the queue, delivery ${count} of ${maxDeliveries}`})`,
      );
    } finally {
      this.returning--;
      this.events.change();
    }
  }

  private close(counts: boolean): void {
    this.open--;
    this.events.settled(counts);
    if (this.open === this.ready.length) this.events.change();
  }
}
