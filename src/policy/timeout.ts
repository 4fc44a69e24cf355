import { Cancel } from '../core/cancel.ts';
import { Failure } from '../core/errors.ts';
import { formatDuration } from '../core/units.ts';
import { after } from '../core/wait.ts';
import { type Counters, clock } from '../engine/stats.ts';
import type { Policy } from './call.ts';

/** Every call ends its work when aborted, so this waits for that. `fromBegin` leaves out the time in a task queue. */
export function timeout(limit: number, counters: Counters, fromBegin: boolean): Policy {
  return (next) => async (request, attempt) => {
    const abort = new Cancel();
    const halt = new Cancel();
    const forgetAbort = abort.follow(attempt.abort);
    const forgetHalt = halt.follow(attempt.halt);
    const expire = (): void => {
      counters.timeouts++;
      const failure = new Failure('timeout', `timed out after ${formatDuration(limit)}`, { transient: true });
      abort.cancel(failure);
      halt.cancel(failure);
    };
    let timer = fromBegin ? undefined : after(limit, expire);
    const restart = (): void => {
      attempt.onBegin?.();
      clearTimeout(timer);
      timer = after(limit, expire);
    };
    let endsAt = clock() + limit;
    const untimed = async (wait: Promise<void>): Promise<void> => {
      const left = endsAt - clock();
      clearTimeout(timer);
      await wait;
      endsAt = clock() + left;
      timer = after(Math.max(left, 0), expire);
    };
    try {
      return await next(request, { ...attempt, abort, halt, untimed, onBegin: fromBegin ? restart : attempt.onBegin });
    } finally {
      clearTimeout(timer);
      forgetAbort();
      forgetHalt();
    }
  };
}
