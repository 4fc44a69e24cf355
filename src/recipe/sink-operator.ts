import { toFailure } from '../core/errors.ts';
import { type Batch, batchOf, countOf, itemsOf, settleBatch } from '../engine/batch.ts';
import { DONE, RELEASED } from '../engine/claim.ts';
import type { Operator, Outlet, Sink } from '../engine/contracts.ts';
import type { Item } from '../engine/item.ts';
import type { Run } from '../engine/run.ts';
import type { OnError } from '../policy/on-error.ts';

/** How long a table waits for more records before it fixes its columns. */
const HEADER_WAIT = 200;

/** Writes batches to a sink, and hands on what it took. */
export class SinkOperator implements Operator {
  private gathered: Item[] | undefined;
  private cancelTimer: (() => void) | undefined;

  constructor(
    private readonly sink: Sink,
    private readonly onError: OnError,
    /** Which records it takes, if not all. */
    private readonly takes: ((item: Item) => unknown) | undefined,
    private readonly isLast: boolean,
    private readonly outlet: Outlet,
    private readonly run: Run,
  ) {
    this.gathered = sink.firstRecords ? [] : undefined;
  }

  async push(batch: Batch): Promise<void> {
    const { gathered, sink } = this;
    if (!gathered) return this.write(batch);
    for (const item of itemsOf(batch, this.run.scope)) gathered.push(item);
    if (gathered.length >= (sink.firstRecords ?? 0)) return this.writeGathered();
    // Nobody sees a file before it is complete, so there the header does not depend on timing.
    if (sink.isSeenAtOnce?.() !== false)
      this.cancelTimer ??= this.outlet.later(HEADER_WAIT, () => this.writeGathered());
  }

  async flush(): Promise<void> {
    await this.writeGathered();
    await this.sink.flush?.();
  }

  end(): Promise<void> {
    return this.writeGathered();
  }

  private async writeGathered(): Promise<void> {
    const { gathered } = this;
    if (!gathered?.length) return;
    this.gathered = undefined;
    this.cancelTimer?.();
    await this.write(batchOf(gathered));
  }

  private async write(given: Batch): Promise<void> {
    const { takes, run } = this;
    const batch = takes ? batchOf(itemsOf(given, run.scope)) : given;
    const settled = new Set<Item>();
    const chosen = new Set<Item>();
    try {
      for (const item of takes && batch.kind === 'items' ? batch.items : [])
        if (await this.isTaken(item, settled)) chosen.add(item);
      const taken = takes ? batchOf([...chosen]) : batch;
      const onDelivered = (item: Item): void => {
        if (this.isLast && batch.kind === 'items') this.drop(item, settled);
      };
      for (const { item, failure } of countOf(taken) > 0 ? await this.sink.write(taken, onDelivered) : [])
        await this.reject(item, failure, settled);
    } catch (error) {
      settleBatch(batch.kind === 'items' ? batchOf(batch.items.filter((item) => !settled.has(item))) : batch, RELEASED);
      throw error;
    }
    if (batch.kind === 'lines') return this.outlet.emit(batch);
    const left = settled.size > 0 ? batch.items.filter((item) => !settled.has(item)) : batch.items;
    await this.outlet.emit(
      batchOf(takes && !this.isLast ? left.map((item) => (chosen.has(item) ? item.with({ sent: true }) : item)) : left),
    );
  }

  private async isTaken(item: Item, settled: Set<Item>): Promise<unknown> {
    try {
      return this.takes?.(item);
    } catch (error) {
      return this.reject(item, error, settled);
    }
  }

  private drop(item: Item, settled: Set<Item>): void {
    settled.add(item);
    item.claim.settle(DONE);
    this.outlet.stats.out++;
    this.run.delivered++;
  }

  private async reject(item: Item, error: unknown, settled: Set<Item>): Promise<void> {
    settled.add(item);
    this.outlet.stats.failed++;
    try {
      await this.onError.absorb(item, toFailure(error));
      item.claim.settle(DONE);
    } catch (failure) {
      if (!this.run.giveBack(item, toFailure(failure))) throw failure;
    }
  }
}
