import { inFolder } from '../core/files.ts';
import type { Run } from '../engine/run.ts';
import type { StageStats } from '../engine/stats.ts';
import { breaker } from './breaker.ts';
import type { Beginning, Call, Policy } from './call.ts';
import type { PolicyOptions } from './options.ts';
import { orderBy } from './order-by.ts';
import { concurrency, type Slots } from './slots.ts';
import { throttle } from './throttle.ts';
import { timeout } from './timeout.ts';

export interface GuardedStep {
  run: Run;
  options: PolicyOptions;
  folder: string;
  /** What its results depend on beside the request. */
  kind: string;
  waits: Pick<StageStats, 'throttled' | 'backingOff'>;
  /** Its own, then the recipe's. */
  slots: Slots[];
  /** May be shared with other steps. */
  permits: Slots | undefined;
  begins: Beginning;
}

/** The policies of one call, from the outside in. Fallback and on-error stand outside them all. */
export async function guard({
  run,
  options,
  folder,
  kind,
  waits,
  slots,
  permits,
  begins,
}: GuardedStep): Promise<Policy> {
  const { counters } = run;
  const policies = [
    options.cache !== undefined && (await cachePolicy(run, options, folder, kind)),
    options.orderBy && orderBy(),
    options.retry && (await import('./retry.ts')).retry(options, counters, waits.backingOff),
    options.breaker && breaker(options.breaker, counters),
    ...slots.map(concurrency),
    options.throttle && permits && throttle(permits, options.throttle, waits.throttled, begins !== 'at once'),
    options.timeout && timeout(options.timeout, counters, begins),
  ];
  return <Request, Result>(call: Call<Request, Result>) => {
    const counted: Call<Request, Result> = (request, attempt) => {
      if (attempt.halt.reason) return Promise.reject(attempt.halt.reason);
      counters.calls++;
      return call(request, attempt);
    };
    return policies.reduceRight((next, policy) => (policy ? policy(next) : next), counted);
  };
}

async function cachePolicy(
  run: Run,
  { cache: fresh = 0, cacheStale: stale = 0, cacheDir }: PolicyOptions,
  folder: string,
  kind: string,
): Promise<Policy> {
  const disk =
    cacheDir && !run.dryRun ? new (await import('./disk-cache.ts')).DiskCache(inFolder(folder, cacheDir)) : undefined;
  if (disk) {
    run.onOpen(() => disk.open());
    run.onClose(() => disk.prune());
  }
  return (await import('./cache.ts')).cache({ kind, fresh, stale, disk }, run.counters);
}
