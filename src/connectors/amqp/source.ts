import { Bell } from '../../core/bell.ts';
import { Cancel } from '../../core/cancel.ts';
import { clock } from '../../core/clock.ts';
import { Failure } from '../../core/errors.ts';
import { inFolder } from '../../core/files.ts';
import { warn } from '../../core/stderr.ts';
import { grouped } from '../../core/text.ts';
import { nextTurn } from '../../core/wait.ts';
import { batchOf } from '../../engine/batch.ts';
import { COMPLETE, type Ending, type Outlet, type Source } from '../../engine/contracts.ts';
import type { Site } from '../connector.ts';
import { Broker, isAckDeadline, Reply, replyOf } from './broker.ts';
import type { Received } from './consumer.ts';
import { Consumer, MOST_PREFETCH } from './consumer.ts';
import { Deliveries } from './deliveries.ts';
import type { ReceiveOptions } from './index.ts';
import { Pace } from './pace.ts';
import { needsRenewal } from './payload.ts';
import { Returns } from './returns.ts';
import { Subscription } from './subscription.ts';
import { deleteIfEmpty, refusal } from './topology.ts';

/** How often it looks whether the queue is empty or idle, and whether the prefetch still fits. */
const TICK = 25;
/** Room for failed messages that wait for a blocked broker, so that they do not hold up the others. */
const MOST_RETURNING = 256;

export class QueueSource implements Source {
  private readonly subscription: Subscription;
  private readonly broker: Broker;
  private readonly returns: Returns;
  private readonly deliveries: Deliveries;
  private readonly pace = new Pace();
  private readonly bell = new Bell();
  private readonly ended = new Cancel();
  private consumer: Consumer | undefined;
  private taken = 0;
  private wanted = 0;
  private lastArrival = clock();
  private lastHeld = 0;
  private isFlushed = true;

  constructor(
    url: string | undefined,
    private readonly options: ReceiveOptions,
    private readonly site: Site,
  ) {
    const { run } = site;
    const cacert = options.cacert && inFolder(site.folder, options.cacert);
    this.subscription = new Subscription(options, site);
    this.broker = new Broker(url, cacert, run.abort);
    this.returns = new Returns(this.broker.twin(), this.subscription.queue);
    const change = (): void => this.bell.ring();
    const settled = (counts: boolean): void => {
      if (counts) this.pace.noteSettled();
      else this.taken--;
    };
    this.deliveries = new Deliveries(
      this.subscription.queue,
      options,
      this.returns,
      run,
      { change, settled },
      this.ended,
    );
    Object.assign(run.input, { consumes: true, rereadable: false, isEndless: true });
  }

  async read(outlet: Outlet): Promise<Ending | undefined> {
    const ticker = setInterval(() => this.bell.ring(), TICK);
    outlet.closed.on(() => this.bell.ring());
    try {
      while (!outlet.closed.reason) {
        this.refuseEndlessWait();
        const consumer = this.consumer?.isOpen ? this.consumer : await outlet.closed.race(this.subscribe());
        if (await outlet.closed.race(this.advance(consumer, outlet))) return COMPLETE;
      }
      return undefined;
    } finally {
      clearInterval(ticker);
      this.ended.cancel();
      this.consumer?.setPrefetch(0).catch(() => {});
    }
  }

  async close(): Promise<void> {
    const { deliveries, subscription, broker } = this;
    const { run } = this.site;
    await run.abort.race(this.bell.until(() => deliveries.returning === 0)).catch(() => {});
    const wasConnected = this.consumer?.isOpen;
    if (this.consumer?.isOpen) await run.abort.race(this.renewHeld(this.consumer)).catch(() => {});
    await this.consumer?.close();
    await this.returns.close();
    if (subscription.deletes && wasConnected && !run.keepsQueue && !run.dryRun)
      await deleteIfEmpty(broker, subscription.queue);
    await broker.close();
  }

  /** Peeks and early ends must not use up the returns that a quorum queue allows a message. */
  private async renewHeld(consumer: Consumer): Promise<void> {
    await consumer.setPrefetch(0);
    const counted = consumer.held.filter(needsRenewal);
    await Promise.allSettled(
      counted.map(async (message) => (await this.returns.renew(message)) && consumer.ack(message)),
    );
  }

  private async subscribe(): Promise<Consumer> {
    await this.subscription.prepare(this.broker);
    const events = {
      message: (message: Received, consumer: Consumer) => this.accept(message, consumer),
      lost: () => this.bell.ring(),
      overdue: () => this.warnOverdue(),
    };
    this.consumer = new Consumer(await this.broker.channel(), this.subscription.queue, events);
    this.consumer.channel.on('error', (error) => isAckDeadline(error) && this.warnOverdue());
    this.lastArrival = clock();
    return this.consumer;
  }

  private warnOverdue(): void {
    warn(
      `the broker took back the messages of ${this.subscription.queue}, because one was held past its ack deadline. They will come again. Raise its consumer_timeout, or shorten the step or the window.`,
    );
  }

  /** A message past the limit is left unacked, and so goes back to its place in the queue. */
  private accept(message: Received, consumer: Consumer): void {
    if (this.ended.reason) return;
    if (this.taken >= (this.options.limit ?? Number.POSITIVE_INFINITY)) return;
    if (++this.taken === this.options.limit) consumer.setPrefetch(0).catch(() => {});
    this.pace.noteSize(message.content.length);
    this.deliveries.add(message, consumer);
  }

  /** One round of reading. Returns whether the source has come to its end. */
  private async advance(consumer: Consumer, outlet: Outlet): Promise<boolean> {
    const { deliveries } = this;
    const { demand } = this.site.run;
    try {
      await consumer.setPrefetch(this.prefetch(consumer));
      const items = deliveries.take();
      if (items.length > 0) {
        this.isFlushed = false;
        await outlet.emit(batchOf(items, true));
        this.lastArrival = clock();
        await nextTurn();
        return false;
      }
      if (consumer.unacked >= consumer.prefetch && !this.hasBacklog) this.pace.noteStarved(consumer.unacked);
      const isFull = consumer.unacked >= MOST_PREFETCH;
      if (isFull && (demand.waitsForEnd || deliveries.peeks) && (await consumer.ready()) > 0) throw this.tooMany();
      const hasNoMore = await this.hasNoMore(consumer);
      if (hasNoMore && deliveries.waiting === 0 && (demand.waitsForEnd || deliveries.open + deliveries.returning === 0))
        return true;
      // Nothing more will come until some are acked, so open batches must not wait for it.
      if ((hasNoMore || isFull) && !this.isFlushed) outlet.flush();
      this.isFlushed ||= hasNoMore || isFull;
    } catch (error) {
      // Anything but a refusal is a lost channel, and the next round opens another.
      const isRefusal = replyOf(error) !== undefined && replyOf(error) !== Reply.NotFound && !isAckDeadline(error);
      if (error instanceof Failure || isRefusal) throw refusal(error);
    }
    if (deliveries.waiting === 0 || deliveries.pause > 0 || deliveries.isProbing) await this.bell.next();
    return false;
  }

  /** Records wait for a step that is busy. */
  private get hasBacklog(): boolean {
    const { stages } = this.site.run;
    return this.deliveries.waiting > 0 || stages.slice(1).some((stage, before) => stage.in < stages[before].out);
  }

  private prefetch(consumer: Consumer): number {
    const { limit = Number.POSITIVE_INFINITY } = this.options;
    const left = limit - this.taken;
    const stuck = this.returns.isBlocked ? Math.min(this.deliveries.returning, MOST_RETURNING) : 0;
    const paced = this.deliveries.peeks ? MOST_PREFETCH : this.pace.prefetch(this.site.run.demand);
    const wanted = Math.min(paced + stuck, MOST_PREFETCH);
    if (left <= 0) return 0;
    // Each change costs three round trips, so the nearing limit alone makes none.
    if (wanted === this.wanted && consumer.prefetch > 0) return consumer.prefetch;
    this.wanted = wanted;
    return Math.min(wanted, left);
  }

  private async hasNoMore(consumer: Consumer): Promise<boolean> {
    const { limit = Number.POSITIVE_INFINITY, idle, drain } = this.options;
    const { deliveries } = this;
    if (this.taken >= limit) return true;
    if (consumer.unacked > 0) this.lastHeld = clock();
    const isIdle = idle !== undefined && clock() - this.lastArrival >= idle;
    const looks = drain || (deliveries.peeks && idle === undefined && this.site.run.dryRun);
    if (!isIdle && !(looks && (deliveries.open === 0 || clock() - this.lastArrival >= TICK))) return false;
    // A message may be on its way while the queue already counts as empty, so it must be so twice.
    const before = this.taken + deliveries.returning;
    const isEmpty =
      (await consumer.ready()) === 0 && (await consumer.ready()) === 0 && this.taken + deliveries.returning === before;
    // A queue with one active consumer may hold messages, and give us none.
    return isEmpty || (isIdle && consumer.unacked === 0 && clock() - this.lastHeld >= idle);
  }

  private refuseEndlessWait(): void {
    const { limit, idle, drain } = this.options;
    const { waitsForEnd } = this.site.run.demand;
    if (!waitsForEnd || limit !== undefined || idle !== undefined || drain || this.site.run.input.mayEnd) return;
    const message = `${waitsForEnd} needs all of its input, and this queue has no end. Add --drain, --limit or --idle${waitsForEnd === 'aggregate' ? ', or a --window' : ''}.`;
    throw new Failure('usage', message, { fatal: true });
  }

  private tooMany(): Failure {
    const who = this.site.run.demand.waitsForEnd ?? 'a peek';
    return new Failure(
      'limit',
      `${who} would have to hold more than ${grouped(MOST_PREFETCH)} unacked messages. Add --limit, or use a window.`,
      { fatal: true },
    );
  }
}
