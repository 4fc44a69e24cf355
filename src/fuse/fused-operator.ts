import { Bell } from '../core/bell.ts';
import { clock } from '../core/clock.ts';
import { Failure } from '../core/errors.ts';
import {
  type Batch,
  batchOf,
  bytesOf,
  type Items,
  keepWhere,
  type Lines,
  settleBatch,
  splitLines,
} from '../engine/batch.ts';
import { isBlock, recycle } from '../engine/blocks.ts';
import { DONE, RELEASED } from '../engine/claim.ts';
import type { Operator, Outlet } from '../engine/contracts.ts';
import { Item } from '../engine/item.ts';
import type { Run } from '../engine/run.ts';
import { failed } from '../engine/stage.ts';
import type { Threads } from '../engine/threads.ts';
import type { Fusion } from './fusion.ts';
import type { BlockResult, LineFailure } from './machine.ts';
import { withStoredOutput } from './output.ts';

/** A thread takes about 30 ms to start, and the main thread gets through this much meanwhile. */
const BYTES_FOR_THREADS = 24 * 2 ** 20;

/** Deals with a record on which a step failed. Throws if nothing absorbs the failure. */
export type FailureHandler = (step: number, item: Item, failure: Failure) => Promise<unknown>;

/** The stage of a fusion. Blocks may be worked on in any order, on any thread, but leave in their own. */
export class FusedOperator implements Operator {
  private threads: Threads<BlockResult> | undefined;
  private bytesSeen = 0;
  private inFlight = 0;
  private over = false;
  private last: Promise<void> = Promise.resolve();
  private readonly bell = new Bell();

  constructor(
    private readonly fusion: Fusion,
    private readonly handle: FailureHandler,
    private readonly outlet: Outlet,
    private readonly run: Run,
  ) {}

  async push(batch: Batch): Promise<void> {
    const { fusion } = this;
    if (batch.isChecked && fusion.onlyChecks) {
      await this.last;
      return this.over ? settleBatch(batch, RELEASED) : this.outlet.emit(batch);
    }
    if (batch.kind === 'items') {
      await this.last;
      return this.finishItems(
        batch,
        fusion.run(
          bytesOf(batch),
          (index) => batch.items[index],
          batch.items.some(({ claim }) => claim.takesBack),
        ),
      );
    }
    this.bytesSeen += batch.bytes.length;
    if (!this.threads && this.isWorthThreads())
      this.threads = new (await import('../engine/threads.ts')).Threads({ kind: 'fusion', setup: fusion.program });
    const result = this.threads?.offer(batch.bytes)?.then((done) => fusion.noteSightings(done)) ?? this.runHere(batch);
    this.inFlight++;
    this.last = Promise.all([result, this.last])
      .then(([done]) => (this.over ? undefined : this.finishLines(batch, done)))
      .catch((error) => this.stop(error))
      .finally(() => {
        this.inFlight--;
        this.bell.ring();
      });
    await this.bell.until(() => this.inFlight <= (this.threads?.capacity ?? 0) * 2);
  }

  flush(): Promise<void> {
    return this.last;
  }

  async end(): Promise<void> {
    await this.last;
    this.threads?.close();
  }

  private isWorthThreads(): boolean {
    const { stages, input, demand, startedAt } = this.run;
    const { stats } = this.outlet;
    // What the source knows of its size holds only for the stage right after it.
    const expected = stages[1] === stats ? (input.bytes ?? 0) : 0;
    if (this.fusion.needsMainThread || Math.max(this.bytesSeen, expected) <= BYTES_FOR_THREADS) return false;
    // Beside calls this stage is seldom the slow one, and a thread would only take the processor from them.
    return (
      demand.records === 0 || (this.bytesSeen > BYTES_FOR_THREADS && stats.busy.elapsed > (clock() - startedAt) / 4)
    );
  }

  private runHere(batch: Lines): BlockResult {
    return withStoredOutput(
      batch.bytes,
      this.fusion.run(batch.bytes, (index) => this.itemAt(batch, index, '')),
    );
  }

  private itemAt({ origin, numbers }: Lines, index: number, text: string): Item {
    return new Item(text, origin, numbers ? numbers[index] : (origin.linesSeen ?? 0) + index + 1, this.run.scope);
  }

  private async finishLines(batch: Lines, result: BlockResult): Promise<void> {
    const { origin, numbers: inputNumbers } = batch;
    const { from: numbers, bytes: output = batch.bytes, failures, prepared } = result;
    const failedItems = failures.map(({ index, text }) => this.itemAt(batch, index, text));
    const before = origin.linesSeen ?? 0;
    toLineNumbers(numbers, inputNumbers, before);
    if (!inputNumbers) {
      origin.linesSeen = before + result.lineCount;
      this.run.stages[0].out += result.lineCount;
      this.outlet.stats.in += result.lineCount;
    }
    if (result.bytes && !isBlock(output)) recycle(batch.bytes);
    // A block comes back from a thread as another object, which the pool would take for a second block.
    const bytes = Buffer.from(isBlock(output) ? batch.bytes.buffer : output.buffer, output.byteOffset, output.length);
    await this.deliver({ kind: 'lines', bytes, origin, numbers, prepared }, failures, failedItems);
  }

  private async finishItems(
    { items }: Items,
    { bytes, from, failures, prepared, lineCount }: BlockResult,
  ): Promise<void> {
    const texts = bytes && splitLines(bytes as Buffer);
    const output = Array.from(from, (index, at) => {
      const item = items[index];
      item.claim.share();
      return texts && texts[at] !== item.text ? item.with({ text: texts[at] }) : item;
    });
    const failedItems = failures.map(({ index, text }) =>
      items[index].with({ text, claim: items[index].claim.share() }),
    );
    // Those after a failure that stopped the block were never read.
    items.forEach((item, index) => void item.claim.settle(index < lineCount ? DONE : RELEASED));
    await this.deliver({ ...batchOf(output), prepared }, failures, failedItems);
  }

  /** Hands on the output, up to the first failure that ends the run. */
  private async deliver(output: Batch, failures: LineFailure[], failedItems: Item[]): Promise<void> {
    const fatal = (await Promise.all(failures.map((failure, at) => this.settleFailed(failure, failedItems[at])))).find(
      Boolean,
    );
    const batch = fatal
      ? { ...keepWhere(output, (at) => at < fatal.position, RELEASED), prepared: output.prepared }
      : output;
    await this.outlet.emit(batch);
    if (fatal) this.stop(fatal.error);
  }

  private async settleFailed(line: LineFailure, item: Item): Promise<{ position: number; error: Failure } | undefined> {
    this.outlet.stats.failed++;
    const hint = line.code === 'parse' && item.line === 1 ? (item.origin.hint ?? '') : '';
    const problem = item.origin.problems?.get(item.text);
    item.origin.problems?.delete(item.text);
    try {
      const failure = problem?.failure ?? new Failure(line.code, line.message + hint);
      await this.handle(line.step, problem ? item.with({ text: problem.raw }) : item, failure);
      item.claim.settle(DONE);
      return undefined;
    } catch (error) {
      return this.run.giveBack(item, error as Failure)
        ? undefined
        : { position: line.position, error: error as Failure };
    }
  }

  private stop(error: unknown): void {
    this.over = true;
    this.outlet.finish(failed(error));
  }
}

/** A loop of its own, or V8 would spend more on optimizing its caller than the loop takes. */
function toLineNumbers(indexes: Uint32Array, inputNumbers: Uint32Array | undefined, linesBefore: number): void {
  for (let at = 0; at < indexes.length; at++)
    indexes[at] = inputNumbers ? inputNumbers[indexes[at]] : linesBefore + indexes[at] + 1;
}
