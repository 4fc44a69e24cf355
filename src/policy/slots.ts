import type { Cancel } from '../core/cancel.ts';
import { clock } from '../core/clock.ts';
import type { Counters } from '../engine/stats.ts';
import type { Policy } from './call.ts';

/** Points of priority for each second of waiting: after ten, background work beats fresh critical work. */
const AGEING = 10;

interface Waiter {
  /** Everyone ages at the same rate, so this order never changes. */
  rank: number;
  grant: (() => void) | undefined;
}

/** A number of permits, given out by priority. */
export class Slots {
  private readonly waiters: Waiter[] = [];

  constructor(
    private free: number,
    private readonly counters: Counters,
  ) {}

  /** Nothing to wait for if one is free. */
  acquire(priority: number, halt: Cancel): Promise<void> | undefined {
    if (this.free > 0) {
      this.free--;
      return undefined;
    }
    return new Promise((resolve, reject) => {
      const waiter: Waiter = { rank: priority - (clock() / 1000) * AGEING, grant: undefined };
      const leave = (): void => {
        waiter.grant = undefined;
        this.counters.queued--;
      };
      waiter.grant = () => {
        leave();
        forget();
        resolve();
      };
      this.counters.queued++;
      this.waiters.splice(this.waiters.findLastIndex(({ rank }) => rank >= waiter.rank) + 1, 0, waiter);
      const forget = halt.on((reason) => {
        leave();
        reject(reason);
      });
    });
  }

  release(): void {
    for (let waiter = this.waiters.shift(); waiter; waiter = this.waiters.shift()) {
      if (waiter.grant) {
        waiter.grant();
        return;
      }
    }
    this.free++;
  }
}

export function concurrency(slots: Slots): Policy {
  return (next) => async (request, attempt) => {
    const turn = slots.acquire(attempt.priority, attempt.halt);
    if (turn) await turn;
    try {
      attempt.admit?.();
      const result = await next(request, attempt);
      slots.release();
      return result;
    } catch (error) {
      // The failure may halt the run or open a breaker, and must get there before the next call starts.
      setImmediate(() => slots.release());
      throw error;
    }
  };
}
