import { Cancel } from '../core/cancel.ts';
import type { Frame } from '../policy/call.ts';

/** Runs `count` pieces of work, `width` at a time. After a failure it starts no more, and lets the others finish. */
export async function runAll<Result>(
  count: number,
  width: number,
  outer: Frame,
  work: (index: number, frame: Frame) => Promise<Result>,
): Promise<Result[]> {
  const halt = new Cancel();
  const forget = halt.follow(outer.halt);
  const frame = { abort: outer.abort, halt, path: outer.path };
  const results: Result[] = [];
  let failure: unknown;
  let next = 0;
  const lane = async (): Promise<void> => {
    while (next < count && !halt.reason) {
      const index = next++;
      try {
        results[index] = await work(index, frame);
      } catch (error) {
        failure ??= error;
        halt.cancel();
      }
    }
  };
  const lanes: Promise<void>[] = [];
  while (lanes.length < width && next < count && !halt.reason) lanes.push(lane());
  for (const ended of lanes) await ended;
  forget();
  if (failure || next < count) throw failure ?? halt.reason;
  return results;
}
