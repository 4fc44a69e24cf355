import { isUtf8 } from 'node:buffer';
import type { Failure } from '../core/errors.ts';
import { splitLines } from '../engine/batch.ts';
import type { Origin } from '../engine/item.ts';
import { Byte } from '../json/scan.ts';
import { notUtf8 } from '../json/text.ts';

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

/** Each line of a block as `convert` makes it, or as a problem if it is not UTF-8. */
export function decodeLines(bytes: Buffer, origin: Origin, convert = (line: string): string => line): string[] {
  if (isUtf8(bytes)) return splitLines(bytes).map(convert);
  const lines: string[] = [];
  for (let start = 0; start < bytes.length; ) {
    const line = bytes.subarray(start, bytes.indexOf(Byte.LineFeed, start));
    lines.push(isUtf8(line) ? convert(line.toString()) : problemLine(origin, notUtf8(), line.toString('latin1')));
    start += line.length + 1;
  }
  return lines;
}
