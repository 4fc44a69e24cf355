import { Broker, replyOf } from '../connectors/amqp/broker.ts';
import { Publisher } from '../connectors/amqp/publisher.ts';
import { ensureQueue, inspectQueue, refusal } from '../connectors/amqp/topology.ts';
import { Cancel } from '../core/cancel.ts';
import { clock } from '../core/clock.ts';
import { Failure, toFailure } from '../core/errors.ts';
import { say } from '../core/stderr.ts';
import type { Run } from '../engine/run.ts';
import { type Json, stringify } from '../json/values.ts';
import type { Attempt } from '../policy/call.ts';
import { openInbox } from './inbox.ts';
import {
  type Notice,
  PING_EVERY,
  publicationTo,
  type Report,
  readMessage,
  type TaskMessage,
  taskQueueOf,
} from './protocol.ts';

const MOST_DEATHS = 3;
const LONELY_AFTER = 1000;

interface Task extends TaskMessage {
  node: string;
  attempt: Attempt;
  sentAt: number;
  isStarted: boolean;
  worker?: string;
  /** Ends the publishing of its latest sending. */
  sending?: Cancel;
  deaths: number;
  isSettled: boolean;
  settled: Promise<unknown>;
  settle(outcome: Failure | { result: Json | undefined }): void;
}

/** Hands calls to workers. Each sending has an id of its own, so a late answer to an earlier one is ignored. */
export class Coordinator {
  private readonly broker: Broker;
  private readonly publisher: Publisher;
  private readonly tasks = new Map<string, Task>();
  private inbox: Promise<string> | undefined;
  private readonly queues = new Map<string, Promise<unknown>>();
  private readonly lonely = new Set<string>();
  /** Every worker that has started a task, and was there when last asked. */
  private readonly workers = new Set<string>();
  private lastStart = 0;
  /** Tasks on their last chance take turns, so that a deadly one takes no other with it. */
  private lastChances: Promise<unknown> = Promise.resolve();
  /** Tasks that were given up before a worker took them. */
  private readonly abandoned = new Set<string>();
  private readonly prefix = crypto.randomUUID().slice(0, 8);
  private sent = 0;
  private isClosed = false;

  constructor(url: string | undefined, cacert: string | undefined, run: Run) {
    this.broker = new Broker(url, cacert, run.abort);
    this.publisher = new Publisher(this.broker);
    const timer = setInterval(() => this.lookAround(), PING_EVERY);
    run.onClose(async () => {
      this.isClosed = true;
      clearInterval(timer);
      await this.publisher.close();
      await this.broker.close();
    });
  }

  perform(node: string, type: string, request: unknown, attempt: Attempt): Promise<Json | undefined> {
    let settle: Task['settle'] = () => {};
    const settled = new Promise<Json | undefined>((resolve, reject) => {
      settle = (outcome) => {
        this.forget(task);
        task.isSettled = true;
        if (outcome instanceof Failure) reject(outcome);
        else resolve(outcome.result);
      };
    });
    const { path } = attempt;
    const task: Task = {
      id: '',
      type,
      path,
      request,
      node,
      attempt,
      sentAt: 0,
      isStarted: false,
      deaths: 0,
      isSettled: false,
      settled,
      settle,
    };
    this.send(task);
    return settled.finally(attempt.abort.on((reason) => this.giveUp(task, reason)));
  }

  private giveUp(task: Task, reason: Failure): void {
    if (this.tasks.has(task.id)) {
      if (!task.isStarted) this.abandoned.add(task.id);
      for (const worker of task.worker ? [task.worker] : this.workers) this.tell(worker, task.id);
    }
    task.settle(reason);
  }

  private forget(task: Task): void {
    this.tasks.delete(task.id);
    task.sending?.cancel();
  }

  private send(task: Task): void {
    this.forget(task);
    if (task.attempt.halt.reason) task.settle(task.attempt.halt.reason);
    if (task.isSettled) return;
    const id = `${this.prefix}-${++this.sent}`;
    Object.assign(task, { id, sentAt: clock(), isStarted: false, worker: undefined, sending: new Cancel() });
    this.tasks.set(id, task);
    this.publish(task).catch((error) => this.tasks.get(id)?.settle(toFailure(error)));
  }

  private async publish(task: Task): Promise<void> {
    const { id, type, path, request, node, sending } = task;
    const queue = taskQueueOf(node);
    this.inbox ??= this.listen();
    const inbox = await this.inbox;
    if (!this.queues.has(node)) this.queues.set(node, ensureQueue(this.broker, queue));
    await this.queues.get(node);
    const isRouted = await this.publisher.publish(publicationTo(queue, { id, type, path, request }, inbox), sending);
    if (task.sending === sending) task.sending = undefined;
    if (!isRouted) throw new Failure('broker', `the task queue ${queue} was deleted.`, { transient: true });
  }

  private async listen(): Promise<string> {
    try {
      const { name, channel } = await openInbox(this.broker, 'results', (message) =>
        this.receive(readMessage<Report>(message)),
      );
      // Workers drop the tasks of an inbox that has gone, so all are sent again.
      channel.on('close', () => setImmediate(() => this.startOver()));
      return name;
    } catch (error) {
      if (error instanceof Failure || replyOf(error)) throw refusal(error);
      return this.listen();
    }
  }

  private startOver(): void {
    if (this.isClosed) return;
    this.inbox = undefined;
    this.queues.clear();
    for (const task of [...this.tasks.values()]) this.send(task);
  }

  private receive(report: Report | undefined): void {
    if (report?.event === 'started' && this.abandoned.delete(report.id) && report.worker)
      this.tell(report.worker, report.id);
    if (report?.event === 'started' && report.worker) this.workers.add(report.worker);
    const task = report && this.tasks.get(report.id);
    if (!report || !task) return;
    if (report.event === 'result') {
      task.settle({ result: stringify(report.result) });
    } else if (report.event === 'error') {
      const {
        code = 'worker',
        message = 'the worker failed',
        status,
        transient = true,
        outage,
        retryAfter,
      } = report.error ?? {};
      task.settle(new Failure(code, message, { status, transient, outage, retryAfter }));
    } else if (report.event === 'returned') {
      this.retake(task);
    } else if (report.event === 'started') {
      // A worker should return a redelivered task. One that starts it again still shows that the first one died.
      if (task.isStarted && this.isDeadly(task)) return;
      this.lastStart = clock();
      Object.assign(task, { isStarted: true, worker: report.worker });
      this.lonely.delete(task.node);
      task.attempt.onBegin?.();
    }
  }

  private retake(task: Task): void {
    if (task.isStarted && this.isDeadly(task)) return;
    if (!task.isStarted || task.deaths < MOST_DEATHS - 1) {
      this.send(task);
      return;
    }
    this.forget(task);
    this.lastChances = this.lastChances.then(() => {
      this.send(task);
      return task.settled.catch(() => {});
    });
  }

  private isDeadly(task: Task): boolean {
    if (++task.deaths < MOST_DEATHS) return false;
    task.settle(
      new Failure('worker', `${MOST_DEATHS} workers died while they ran this task, so it is not handed to another.`),
    );
    return true;
  }

  private tell(worker: string, id: string): void {
    this.notify(worker, { event: 'cancel', id }).catch(() => {});
  }

  /** False if the worker has gone. */
  private async notify(worker: string, notice: Notice): Promise<boolean> {
    const isThere = await this.publisher.publish(publicationTo(worker, notice));
    if (!isThere) this.workers.delete(worker);
    return isThere;
  }

  private lookAround(): void {
    const old = [...this.tasks.values()].filter(({ sentAt }) => clock() - sentAt > LONELY_AFTER);
    // While the queue moves, a task may have started unheard. Giving it up then would lose its result.
    for (const task of clock() - this.lastStart > LONELY_AFTER ? old : []) {
      const { reason } = task.attempt.halt;
      if (reason && !task.isStarted) this.giveUp(task, reason);
    }
    for (const worker of new Set(old.map((task) => task.worker))) if (worker) this.checkWorker(worker).catch(() => {});
    for (const node of new Set(old.map((task) => task.node))) {
      if (!this.lonely.has(node) && !old.some((task) => task.node === node && task.isStarted))
        this.checkQueue(node).catch(() => {});
    }
  }

  /** A worker acks a long task early, so the broker would not bring that task back by itself. */
  private async checkWorker(worker: string): Promise<void> {
    if (await this.notify(worker, { event: 'ping' })) return;
    for (const task of [...this.tasks.values()]) if (task.worker === worker) this.retake(task);
  }

  private async checkQueue(node: string): Promise<void> {
    const queue = await inspectQueue(this.broker, taskQueueOf(node));
    if (!queue || queue.consumerCount > 0 || queue.messageCount === 0 || this.lonely.has(node)) return;
    this.lonely.add(node);
    say(
      `waiting: no worker is free on the node "${node}". Start one with "pipeline worker --node ${node} --allow …", or add --local.`,
    );
  }
}
