import type { Cancel } from '../core/cancel.ts';
import type { Item } from '../engine/item.ts';

/** What a task runs under. */
export interface Frame {
  /** Give up the work in flight. */
  abort: Cancel;
  /** Start nothing new, and stop waiting. Cancelled whenever `abort` is. */
  halt: Cancel;
  /** Names this call among those of its job, as in `parts/3/iteratee`. */
  path: string;
}

export interface Attempt extends Frame {
  item: Item;
  priority: number;
  orderKey?: string | number;
  breakerKey?: string | number;
  /** Throws if the call should not go out after all, now that its wait is over. */
  admit?(): void;
  /** A call that takes a while to get going says here when it has: a request is sent, a worker has the task. */
  onBegin?(): void;
  /** Stops the timeout's clock while the call waits for its own reader. */
  untimed?(wait: Promise<void>): Promise<void>;
}

/** When a call reports `onBegin`. */
export type Beginning = 'at once' | 'when sent' | 'on a worker';

/** The request is plain data, so that it can be a cache key or go to a worker. */
export type Call<Request, Result> = (request: Request, attempt: Attempt) => Promise<Result>;
export type Policy = <Request, Result>(next: Call<Request, Result>) => Call<Request, Result>;

export const NORMAL_PRIORITY = 50;

export function attemptOf({ abort, halt, path }: Frame, item: Item): Attempt {
  return {
    abort,
    halt,
    path,
    item,
    priority: NORMAL_PRIORITY,
    orderKey: undefined,
    breakerKey: undefined,
    admit: undefined,
    onBegin: undefined,
    untimed: undefined,
  };
}

export function within(frame: Frame, name: string | number): Frame {
  return { abort: frame.abort, halt: frame.halt, path: frame.path ? `${frame.path}/${name}` : String(name) };
}
