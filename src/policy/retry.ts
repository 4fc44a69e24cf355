import pRetry from 'p-retry';
import { type Failure, toFailure } from '../core/errors.ts';
import { pause } from '../core/wait.ts';
import type { Counters } from '../engine/stats.ts';
import type { Stopwatch } from '../engine/stopwatch.ts';
import type { Policy } from './call.ts';
import type { PolicyOptions } from './options.ts';

type RetryOptions = Pick<PolicyOptions, 'retry' | 'retryOn' | 'delay' | 'backoff' | 'maxDelay' | 'jitter'>;

/** The wait before retry `number`, counted from 1. */
function retryDelay({ delay, backoff, maxDelay, jitter }: RetryOptions, number: number): number {
  const factor = { fixed: 1, linear: number, exponential: 2 ** Math.min(number - 1, 64) }[backoff];
  const wait = Math.min(delay * factor, maxDelay);
  return jitter ? wait * (0.5 + Math.random() / 2) : wait;
}

export function retry(options: RetryOptions, counters: Counters, waiting: Stopwatch): Policy {
  const { retry: retries = 0, retryOn } = options;
  const isWorthRetrying = ({ facts }: Failure): boolean =>
    !facts.fatal && (retryOn && facts.status !== undefined ? retryOn.includes(facts.status) : facts.transient === true);
  return (next) => async (request, attempt) => {
    const tryOnce = async (attempts: number): Promise<Awaited<ReturnType<typeof next>>> => {
      // One record's wait costs nothing while others are being tried.
      waiting.hold();
      try {
        return await next(request, attempt);
      } catch (error) {
        throw toFailure(error).with({ attempts });
      } finally {
        waiting.release();
      }
    };
    try {
      return await tryOnce(1);
    } catch (first) {
      // The library costs a third of a quick request, so it comes in only after a failure.
      return pRetry((attempts) => (attempts === 1 ? Promise.reject(first) : tryOnce(attempts)), {
        retries,
        // It knows neither linear backoff nor Retry-After, so the waiting is ours.
        minTimeout: 0,
        async shouldRetry({ error, attemptNumber }) {
          const failure = error as Failure;
          if (!isWorthRetrying(failure)) return false;
          waiting.start();
          const wait = Math.max(retryDelay(options, attemptNumber), failure.facts.retryAfter ?? 0);
          await pause(wait, attempt.halt).finally(() => waiting.stop());
          counters.retries++;
          return true;
        },
      });
    }
  };
}
