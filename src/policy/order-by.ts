import type { Policy } from './call.ts';

/** A call waits for the one before it with the same key, through all of that one's retries. */
export function orderBy(): Policy {
  const lastOfKey = new Map<unknown, Promise<unknown>>();
  return (next) => (request, attempt) => {
    const key = attempt.orderKey;
    const call = lastOfKey.get(key)?.then(() => next(request, attempt)) ?? next(request, attempt);
    // After a failure, the run gets a turn to halt the calls behind it.
    const ended: Promise<unknown> = call
      .catch(() => new Promise(setImmediate))
      .then(() => lastOfKey.get(key) === ended && lastOfKey.delete(key));
    lastOfKey.set(key, ended);
    return call;
  };
}
