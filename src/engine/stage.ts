import { Cancel } from '../core/cancel.ts';
import { toFailure } from '../core/errors.ts';
import { after } from '../core/wait.ts';
import { type Batch, countOf, settleBatch } from './batch.ts';
import type { Channel } from './channel.ts';
import { DONE } from './claim.ts';
import { COMPLETE, CUT, type Ending, type Operator, type Outlet, type Source, STOPPED } from './contracts.ts';
import type { StageStats } from './stats.ts';

export function failed(error: unknown, step?: string): Ending {
  const failure = toFailure(error);
  if (failure.code === 'cancelled') return STOPPED;
  return failure.code === 'cut' ? CUT : { kind: 'failed', failure: failure.at(step) };
}

/** Drives one source or operator, and counts what passes. */
export class Stage implements Outlet {
  readonly closed = new Cancel();
  private early: Ending | undefined;

  constructor(
    readonly stats: StageStats,
    private readonly input: Channel | undefined,
    private readonly output: Channel,
  ) {
    output.closed.on(() => {
      this.closed.cancel();
      input?.close();
    });
  }

  async emit(batch: Batch): Promise<void> {
    this.stats.out += countOf(batch);
    if ((batch.kind === 'lines' ? batch.bytes : batch.items).length > 0) this.output.put(batch);
    else settleBatch(batch, DONE);
    if (!this.output.isFull) return;
    this.stats.busy.hold();
    await this.output.room();
    this.stats.busy.release();
  }

  flush(): void {
    this.output.put({ kind: 'flush' });
  }

  finish(ending: Ending): void {
    this.early ??= ending;
    if (this.input) this.input.close();
    else this.closed.cancel();
  }

  later(milliseconds: number, action: () => Promise<void>): () => void {
    let wanted = true;
    const timer = after(milliseconds, () =>
      this.input?.put({ kind: 'action', action: async () => (wanted ? action() : undefined) }),
    );
    return () => {
      wanted = false;
      clearTimeout(timer);
    };
  }

  async read(source: Source, stop: Cancel): Promise<void> {
    this.closed.follow(stop);
    let ending: Ending | undefined;
    await this.work(async () => {
      try {
        ending = await source.read(this);
      } catch (error) {
        // Stopping a source aborts whatever it was waiting for.
        if (!this.closed.reason) throw error;
      }
    });
    this.output.put({ kind: 'end', ending: this.early ?? ending ?? (this.closed.reason ? STOPPED : COMPLETE) });
  }

  async operate(operator: Operator, input: Channel): Promise<void> {
    for (;;) {
      const message = await input.take();
      if (message.kind === 'end') {
        await this.work(async () => operator.end?.(this.early ?? message.ending));
        this.output.put({ kind: 'end', ending: this.early ?? message.ending });
        return;
      }
      await this.work(async () => {
        if (message.kind === 'action') return message.action();
        if (message.kind === 'flush') {
          await operator.flush?.();
          return this.flush();
        }
        this.stats.in += countOf(message);
        return operator.push(message);
      });
    }
  }

  private async work(action: () => Promise<void>): Promise<void> {
    this.stats.busy.start();
    try {
      await action();
    } catch (error) {
      this.finish(failed(error, this.input && this.stats.name));
    }
    this.stats.busy.stop();
  }
}
