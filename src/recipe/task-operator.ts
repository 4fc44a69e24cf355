import { Bell } from '../core/bell.ts';
import { Cancel } from '../core/cancel.ts';
import { type Failure, toFailure } from '../core/errors.ts';
import type { Link } from '../core/ring.ts';
import { Ring } from '../core/ring.ts';
import { nextTurn } from '../core/wait.ts';
import { type Batch, batchOf, itemsOf } from '../engine/batch.ts';
import { DONE, RELEASED } from '../engine/claim.ts';
import { type Operator, type Outlet, STOPPED } from '../engine/contracts.ts';
import type { Item } from '../engine/item.ts';
import type { Run } from '../engine/run.ts';
import { failed } from '../engine/stage.ts';
import type { Task } from '../steps/step.ts';

export interface Lifting {
  /** Tasks at once. */
  width: number;
  /** How many more may start while others wait for a retry, so that those hold up no slot. */
  spare: number;
  ordered: boolean;
  /** What it has started is finished even when nobody takes its output. */
  delivers: boolean;
  /** No step before it has done anything with the records, so on a signal those that wait can be left at the source. */
  isFirstTask: boolean;
  /** Its one task is a whole job, which on a signal starts no further call. */
  isJob: boolean;
}

interface Entry {
  item: Item;
  halt: Cancel;
  link?: Link<Entry>;
  outputs?: Item[];
  failure?: Failure;
  next?: Entry;
}

/** Finished records that may wait behind a slow one, beyond the width. */
const REORDER_ROOM = 2000;
/** Tasks that never wait would otherwise keep signals and timers from running. */
const TASKS_PER_TURN = 1000;

/** Lifts a task into the stream: several records at once, handed on in their order. */
export class TaskOperator implements Operator {
  private readonly abort = new Cancel();
  private readonly active = new Ring<Entry>();
  /** Entries that have not been handed on, oldest first. */
  private first: Entry | undefined;
  private last: Entry | undefined;
  private held = 0;
  private started = 0;
  private isClosed = false;
  private hasFailed = false;
  private isHandingOn = false;
  private readonly bell = new Bell();

  constructor(
    private readonly task: Task,
    private readonly lifting: Lifting,
    private readonly outlet: Outlet,
    private readonly run: Run,
  ) {
    outlet.stats.backingOff.onStart = () => this.bell.ring();
    this.abort.follow(run.abort);
    this.abort.on(() => this.close());
    outlet.closed.on(() => (lifting.delivers ? this.close() : this.abort.cancel()));
    run.stop.on(() => (lifting.isJob ? this.close() : this.bell.ring()));
  }

  async push(batch: Batch): Promise<void> {
    const { stats } = this.outlet;
    const items = itemsOf(batch, this.run.scope);
    stats.pending += items.length;
    for (const item of items) {
      while (!this.refuses && this.isFull) await this.bell.next();
      if (this.refuses) this.leave(item);
      else this.start(item);
      if (++this.started % TASKS_PER_TURN === 0) await nextTurn();
    }
  }

  flush(): Promise<void> {
    return this.bell.until(() => this.held === 0 && !this.isHandingOn);
  }

  end(): Promise<void> {
    return this.flush();
  }

  private get isFull(): boolean {
    const { width, spare } = this.lifting;
    const room = width + Math.min(this.outlet.stats.backingOff.running, spare);
    return this.active.size >= room || this.held >= width + REORDER_ROOM;
  }

  private get refuses(): boolean {
    const { stop, input } = this.run;
    const leavesBacklog = stop.reason !== undefined && this.lifting.isFirstTask && input.rereadable;
    return this.isClosed || leavesBacklog;
  }

  /** The input may have been read to its end, but then the output is not whole. */
  private leave(item: Item): void {
    item.claim.settle(RELEASED);
    if (this.run.stop.reason) this.outlet.finish(STOPPED);
  }

  private close(): void {
    this.isClosed = true;
    for (const { halt } of this.active) halt.cancel(this.abort.reason);
    this.bell.ring();
  }

  private start(item: Item): void {
    const entry: Entry = {
      item,
      halt: new Cancel(),
      link: undefined,
      outputs: undefined,
      failure: undefined,
      next: undefined,
    };
    entry.link = this.active.add(entry);
    this.held++;
    if (this.lifting.ordered) this.enqueue(entry);
    this.outlet.stats.busy.start();
    this.task(item, { abort: this.abort, halt: entry.halt, path: '' }).then(
      (outputs) => this.finish(entry, outputs),
      (error) => this.fail(entry, toFailure(error)),
    );
  }

  private enqueue(entry: Entry): void {
    if (this.first && this.last) this.last.next = entry;
    else this.first = entry;
    this.last = entry;
  }

  private fail(entry: Entry, failure: Failure): void {
    entry.item.claim.share();
    if (!this.run.giveBack(entry.item, failure)) {
      entry.failure = failure;
      this.isClosed = true;
      // Records before it are still delivered. Those after it start nothing new.
      let isAfter = false;
      for (const other of this.active) {
        if (isAfter) other.halt.cancel();
        isAfter ||= other === entry;
      }
    }
    this.finish(entry, []);
  }

  private finish(entry: Entry, outputs: Item[]): void {
    for (const { claim } of outputs) claim.share();
    entry.item.claim.settle(DONE);
    entry.outputs = outputs;
    this.active.remove(entry.link);
    this.outlet.stats.busy.stop();
    this.outlet.stats.pending--;
    if (!this.lifting.ordered) this.enqueue(entry);
    if (!this.isHandingOn && this.first?.outputs) void this.handOn();
    this.bell.ring();
  }

  private async handOn(): Promise<void> {
    this.isHandingOn = true;
    // Tasks that end in the same turn of the event loop then leave as one batch.
    await nextTurn();
    while (this.first?.outputs) {
      const ready: Item[] = [];
      let failure: Failure | undefined;
      for (; this.first?.outputs && !failure; this.first = takeNext(this.first), this.held--) {
        for (const output of this.first.outputs) ready.push(output);
        // Without an order, the records that a failure halted may end before those that came before it.
        if (this.first.failure && this.lifting.ordered) failure = this.first.failure;
        else if (this.first.failure) this.endWith(this.first.failure, false);
      }
      if (this.hasFailed) for (const { claim } of ready) claim.settle(RELEASED);
      else await this.outlet.emit(batchOf(ready));
      if (failure) this.endWith(failure, true);
      this.bell.ring();
    }
    this.isHandingOn = false;
    this.bell.ring();
  }

  private endWith(failure: Failure, dropsLater: boolean): void {
    this.hasFailed ||= dropsLater && !this.lifting.delivers;
    this.outlet.finish(failed(failure));
  }
}

/** An entry that has reached old memory must not keep the later ones alive. */
function takeNext(entry: Entry): Entry | undefined {
  const { next } = entry;
  entry.next = undefined;
  return next;
}
