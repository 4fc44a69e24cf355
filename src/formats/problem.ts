import type { Failure } from '../core/errors.ts';
import type { Origin } from '../engine/item.ts';

let problemsSoFar = 0;

/**
 * A line that stands for a record which could not be read. It is not JSON, so the first stage fails on it in its
 * turn, and treats it like any other bad line.
 */
export function problemLine(origin: Origin, failure: Failure, raw: string): string {
  const line = `!problem ${++problemsSoFar}`;
  origin.problems ??= new Map();
  origin.problems.set(line, { failure, raw });
  return line;
}
