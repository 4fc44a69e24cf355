import { Broker, replyOf } from '../connectors/amqp/broker.ts';
import type { Received } from '../connectors/amqp/consumer.ts';
import { Consumer } from '../connectors/amqp/consumer.ts';
import { Publisher } from '../connectors/amqp/publisher.ts';
import { ensureQueue, refusal } from '../connectors/amqp/topology.ts';
import type { Performer } from '../connectors/connector.ts';
import { Bell } from '../core/bell.ts';
import { Cancel } from '../core/cancel.ts';
import { clock } from '../core/clock.ts';
import { Failure, toFailure } from '../core/errors.ts';
import { say } from '../core/stderr.ts';
import { rest } from '../core/wait.ts';
import { blankItem } from '../engine/item.ts';
import { parse } from '../json/values.ts';
import { attemptOf } from '../policy/call.ts';
import { openInbox } from './inbox.ts';
import {
  type Notice,
  PING_EVERY,
  PROTOCOL_VERSION,
  publicationTo,
  type Report,
  readMessage,
  type TaskMessage,
  taskQueueOf,
} from './protocol.ts';

const MOST_CANCELLED = 10_000;

export interface WorkerSettings {
  url?: string;
  cacert?: string;
  nodes: string[];
  concurrency: number;
  performers: Map<string, Performer<never>>;
}

interface Taken {
  message: Received;
  consumer: Consumer;
  task: TaskMessage & { version: number };
  replyTo: string;
  since: number;
  abort: Cancel;
  /** Acked before its end, to stay clear of the broker's deadline. The coordinator now watches this worker. */
  isHandedOver: boolean;
  isAnnounced: boolean;
}

/** Runs the tasks of some nodes. It holds no state. */
export class Worker {
  private readonly broker: Broker;
  private readonly publisher: Publisher;
  private consumers: Consumer[] = [];
  private inbox = '';
  private readonly waiting: Taken[] = [];
  private readonly running = new Set<Taken>();
  /** A task can be cancelled while it is still in the queue. */
  private readonly cancelled = new Set<string>();
  private readonly bell = new Bell();

  constructor(
    private readonly settings: WorkerSettings,
    private readonly stop: Cancel,
    private readonly abort: Cancel,
  ) {
    this.broker = new Broker(settings.url, settings.cacert, abort);
    this.publisher = new Publisher(this.broker);
    abort.on(() => this.abortAll(() => true));
  }

  /** Until stopped. Then it takes no more, and finishes what it has started. */
  async work(): Promise<void> {
    try {
      while (!this.abort.reason && (!this.stop.reason || this.running.size > 0)) {
        try {
          if (!this.stop.reason && (this.consumers.length === 0 || this.consumers.some(({ isOpen }) => !isOpen)))
            await this.stop.race(this.connect());
          await this.tend();
        } catch (error) {
          if (!this.stop.reason && (error instanceof Failure || replyOf(error))) throw refusal(error);
        }
        await (this.stop.reason ? Promise.race([this.bell.next(), rest(PING_EVERY)]) : rest(PING_EVERY, this.stop));
      }
      await this.bell.until(() => this.running.size === 0);
    } finally {
      for (const consumer of this.consumers) await consumer.close();
      await this.publisher.close();
      await this.broker.close();
    }
  }

  private async connect(): Promise<void> {
    const isFirst = this.consumers.length === 0;
    for (const consumer of this.consumers) await consumer.close();
    const { name, channel } = await openInbox(this.broker, 'worker', (message) => {
      const notice = readMessage<Notice>(message);
      if (notice?.event === 'cancel') this.cancel(notice.id);
    });
    this.inbox = name;
    const consumers: Consumer[] = [];
    for (const queue of this.settings.nodes.map(taskQueueOf)) {
      await ensureQueue(this.broker, queue);
      // Without its channel a task goes to another worker, and must not run here as well.
      const lost = (): void => {
        this.waiting.length = 0;
        this.abortAll(() => true);
        channel.close().catch(() => {});
      };
      consumers.push(
        new Consumer(await this.broker.channel(), queue, {
          message: (message, consumer) => this.take(message, consumer),
          lost,
        }),
      );
    }
    this.consumers = consumers;
    await this.tune();
    if (isFirst)
      say(`ready for ${[...this.settings.performers.keys()].join(', ')} on ${this.settings.nodes.join(', ')}.`);
  }

  private cancel(id: string): void {
    this.abortAll(({ task }) => task.id === id);
    this.cancelled.add(id);
    if (this.cancelled.size > MOST_CANCELLED) this.cancelled.delete(this.cancelled.values().next().value as string);
  }

  private take(message: Received, consumer: Consumer): void {
    const task = readMessage<TaskMessage>(message);
    const { replyTo } = message.properties;
    if (!task || typeof replyTo !== 'string') {
      say('dropped a message that is not a task.');
      consumer.ack(message);
      return;
    }
    const taken = {
      message,
      consumer,
      task,
      replyTo,
      since: clock(),
      abort: new Cancel(),
      isHandedOver: false,
      isAnnounced: false,
    };
    // It may have killed the last worker. Its coordinator keeps count, and decides.
    if (message.fields.redelivered) void this.finish(taken, { event: 'returned', id: task.id });
    else this.waiting.push(taken);
    this.startWaiting();
  }

  private startWaiting(): void {
    while (this.waiting.length > 0 && this.running.size < this.settings.concurrency && !this.stop.reason)
      void this.run(this.waiting.shift() as Taken);
  }

  private async run(taken: Taken): Promise<void> {
    const { id } = taken.task;
    this.running.add(taken);
    taken.since = clock();
    taken.isAnnounced =
      !this.cancelled.has(id) && (await this.report(taken, { event: 'started', id, worker: this.inbox }));
    const report = taken.isAnnounced ? await this.perform(taken) : undefined;
    // A task that this worker's own end cut short goes to another.
    if (!this.abort.reason) await this.finish(taken, taken.abort.reason ? undefined : report);
    this.running.delete(taken);
    this.startWaiting();
    this.tune().catch(() => {});
    this.bell.ring();
  }

  private async perform({ task: { id, type, path, request, version }, abort }: Taken): Promise<Report> {
    const { performers } = this.settings;
    try {
      const perform = performers.get(type);
      if (version !== PROTOCOL_VERSION)
        throw new Failure(
          'version',
          `the task has format ${version}, and this worker knows ${PROTOCOL_VERSION}. Upgrade it.`,
        );
      if (!perform)
        throw new Failure(
          'not-allowed',
          `the worker does not allow the type "${type}", only ${[...performers.keys()].join(', ')}. Start it with --allow or --handler.`,
        );
      abort.throwIfCancelled();
      const result = await perform(request as never, attemptOf({ abort, halt: abort, path }, blankItem({})));
      return { event: 'result', id, result: result === undefined ? undefined : parse(result) };
    } catch (error) {
      const failure = toFailure(error);
      const { transient = false, outage, retryAfter } = failure.facts;
      return { event: 'error', id, error: { ...failure.toJSON(), transient, outage, retryAfter } };
    }
  }

  /** Confirm first: a crash between the two then repeats a task instead of losing it. */
  private async finish(taken: Taken, report: Report | undefined): Promise<void> {
    if (report) await this.report(taken, report);
    taken.consumer.ack(taken.message);
  }

  /** False if its coordinator has gone. */
  private async report(taken: Taken, report: Report): Promise<boolean> {
    try {
      return await this.publisher.publish(publicationTo(taken.replyTo, report), taken.abort);
    } catch (error) {
      const failure = toFailure(error);
      return (
        failure.code === 'size' &&
        this.report(taken, { event: 'error', id: report.id, error: { ...failure.toJSON(), transient: false } })
      );
    }
  }

  private async tend(): Promise<void> {
    const isOld = ({ since }: Taken): boolean => clock() - since > PING_EVERY;
    const long = [...this.running].filter((taken) => taken.isAnnounced && isOld(taken));
    for (const taken of long) taken.isHandedOver = true;
    await this.tune();
    for (const { consumer, message } of long) consumer.ack(message);
    // Another worker may be free for what only waits here.
    if (this.stop.reason || this.waiting.some(isOld))
      for (const taken of this.waiting.splice(0)) void this.finish(taken, { event: 'returned', id: taken.task.id });
    for (const coordinator of new Set(long.map(({ replyTo }) => replyTo))) {
      const noteAnswer = (isThere: boolean): void =>
        this.abortAll(({ replyTo }) => !isThere && replyTo === coordinator);
      this.publisher.publish(publicationTo(coordinator, { event: 'ping' })).then(noteAnswer, () => {});
    }
  }

  /** An early ack frees room in the prefetch, but not here. */
  private async tune(): Promise<void> {
    const handedOver = [...this.running].filter(({ isHandedOver }) => isHandedOver).length;
    const prefetch = this.stop.reason ? 0 : this.settings.concurrency - handedOver;
    await Promise.all(this.consumers.map((consumer) => consumer.setPrefetch(prefetch)));
  }

  private abortAll(matches: (taken: Taken) => boolean): void {
    for (const taken of this.running) if (matches(taken)) taken.abort.cancel();
  }
}
