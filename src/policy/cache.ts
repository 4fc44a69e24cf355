import { hash } from 'node:crypto';
import { LRUCache } from 'lru-cache';
import { toFailure } from '../core/errors.ts';
import type { Counters } from '../engine/stats.ts';
import { stringify } from '../json/values.ts';
import type { Attempt, Call, Policy } from './call.ts';
import type { DiskCache } from './disk-cache.ts';

export interface CacheEntry {
  storedAt: number;
  /** The result as JSON, in a list so that it may be absent. */
  text: string;
}

export interface CacheOptions {
  /** What the result depends on beside the request. */
  kind: string;
  fresh: number;
  stale: number;
  disk?: DiskCache;
}

const MEMORY_LIMIT = 64 * 2 ** 20;

export function cache({ kind, fresh, stale, disk }: CacheOptions, counters: Counters): Policy {
  const memory = new LRUCache<string, CacheEntry>({
    maxSize: MEMORY_LIMIT,
    sizeCalculation: ({ text }) => text.length + 300,
  });
  const ageOf = (entry: CacheEntry | undefined): number =>
    entry ? Date.now() - entry.storedAt : Number.POSITIVE_INFINITY;

  return <Request, Result>(next: Call<Request, Result>): Call<Request, Result> => {
    const inFlight = new Map<string, Promise<Result>>();
    const resultOf = (entry: CacheEntry): Result => JSON.parse(entry.text)[0] ?? undefined;

    const load = async (key: string, request: Request, attempt: Attempt): Promise<Result> => {
      let entry = memory.get(key);
      if (disk && ageOf(entry) >= fresh) entry = (await disk.get(key)) ?? entry;
      if (entry && ageOf(entry) < fresh) {
        counters.cacheHits++;
        if (disk) memory.set(key, entry);
        return resultOf(entry);
      }
      counters.cacheMisses++;
      try {
        const result = await next(request, attempt);
        entry = { storedAt: Date.now(), text: JSON.stringify([result]) };
        memory.set(key, entry);
        await disk?.put(key, entry, fresh + stale, request);
        return result;
      } catch (error) {
        if (!entry || ageOf(entry) >= fresh + stale || toFailure(error).facts.fatal) throw error;
        counters.staleHits++;
        return resultOf(entry);
      }
    };

    return (request, attempt) => {
      // A hash, so that no token in the request reaches the disk.
      const key = hash('sha256', `${kind}\n${stringify(request)}`);
      const shared = inFlight.get(key);
      if (shared) counters.cacheHits++;
      const result = shared ?? load(key, request, attempt).finally(() => inFlight.delete(key));
      inFlight.set(key, result);
      return result;
    };
  };
}
