import type { Cancel } from '../core/cancel.ts';
import type { Failure } from '../core/errors.ts';
import type { Batch } from './batch.ts';
import type { Item } from './item.ts';
import type { StageStats } from './stats.ts';

/**
 * How a stream ends. It travels behind the last record, so everything before a failure is still delivered.
 * - `complete`: the input ended, or a limit was reached.
 * - `stopped`: a signal or the deadline.
 * - `cut`: whoever reads the output wants no more.
 */
export type Ending = { kind: 'complete' | 'stopped' | 'cut' } | { kind: 'failed'; failure: Failure };

export const COMPLETE: Ending = { kind: 'complete' };
export const STOPPED: Ending = { kind: 'stopped' };
export const CUT: Ending = { kind: 'cut' };

/** A stage's way to the next one. */
export interface Outlet {
  /** Hands the batch and its claims on. Resolves when there is room for more. */
  emit(batch: Batch): Promise<void>;
  /** Asks later stages to let go of their open batches and windows. */
  flush(): void;
  /** Ends this stage early. What still comes its way is released. */
  finish(ending: Ending): void;
  /** Runs `action` in this stage's turn, once the time is up. Returns a function that calls it off. */
  later(milliseconds: number, action: () => Promise<void>): () => void;
  /** For a source: stop reading. For a step: nobody takes its output any more. */
  readonly closed: Cancel;
  readonly stats: StageStats;
}

/**
 * `read` is called once. It returns when the input ends or soon after `closed`, and throws when the input fails.
 * `close` follows in every case, after the sinks have closed, and makes what was settled last.
 */
export interface Source {
  read(outlet: Outlet): Promise<Ending | undefined>;
  close?(): Promise<void>;
}

/** A record that a sink could not take. */
export interface Rejection {
  item: Item;
  failure: Failure;
}

/**
 * `write` resolves once the records are durable, and leaves their claims to the caller. A sink that learns of
 * delivery only later takes a share of each claim. `close` is called once, with the ending of the whole run.
 */
export interface Sink {
  /** Fails if the target is of no use, before anything is read. */
  open?(): void;
  /** A sink that delivers record by record reports each at once, in order, so that none is repeated after a failure. */
  write(batch: Batch, onDelivered: (item: Item) => void): Promise<Rejection[]>;
  /** It should be given this many records at once to begin with, if they come soon. */
  readonly firstRecords?: number;
  /** False if what it writes shows only at the end, so that there is no hurry with the first records. */
  isSeenAtOnce?(): boolean;
  flush?(): Promise<void>;
  close(ending: Ending): Promise<void>;
}

/** A stage's work. Calls never overlap. It owns the claims of what it is pushed, and `end` always comes last. */
export interface Operator {
  push(batch: Batch): Promise<void>;
  flush?(): Promise<void>;
  end?(ending: Ending): Promise<void>;
}

/** How many records the steps must be given before they let any go. A queue source sizes its prefetch by it. */
export interface Demand {
  records: number;
  /** The step that waits for the end of its input. */
  waitsForEnd?: string;
}
