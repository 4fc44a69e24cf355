import { Cancel } from '../core/cancel.ts';
import { clock } from '../core/clock.ts';
import { Failure } from '../core/errors.ts';
import { formatDuration } from '../core/units.ts';
import { after } from '../core/wait.ts';
import type { Counters } from '../engine/stats.ts';
import type { Beginning, Policy } from './call.ts';

/** Every call ends its work when aborted, so this waits for that. Time in a task queue does not count. */
export function timeout(limit: number, counters: Counters, begins: Beginning): Policy {
  const fromBegin = begins === 'on a worker';
  return (next) => async (request, attempt) => {
    const abort = new Cancel();
    // Only inner steps and pauses listen for a halt, and a request has neither.
    const halt = begins === 'when sent' ? undefined : new Cancel();
    const forgetAbort = abort.follow(attempt.abort);
    const forgetHalt = halt?.follow(attempt.halt);
    const expire = (): void => {
      counters.timeouts++;
      const failure = new Failure('timeout', `timed out after ${formatDuration(limit)}`, { transient: true });
      abort.cancel(failure);
      halt?.cancel(failure);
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
      const { path, item, priority, orderKey, breakerKey, admit } = attempt;
      const onBegin = fromBegin ? restart : attempt.onBegin;
      // Spelled out, because this runs for every attempt.
      return await next(request, {
        abort,
        halt: halt ?? attempt.halt,
        path,
        item,
        priority,
        orderKey,
        breakerKey,
        admit,
        onBegin,
        untimed,
      });
    } finally {
      clearTimeout(timer);
      forgetAbort();
      forgetHalt?.();
    }
  };
}
