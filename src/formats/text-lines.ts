import { isUtf8 } from 'node:buffer';
import type { Items, Lines } from '../engine/batch.ts';
import { batchOf, splitLines } from '../engine/batch.ts';
import { recycle } from '../engine/blocks.ts';
import type { Origin, Scope } from '../engine/item.ts';
import { Item } from '../engine/item.ts';
import { Byte } from '../json/scan.ts';
import { notUtf8 } from '../json/text.ts';
import type { Json } from '../json/values.ts';
import { problemLine } from './problem.ts';
/** Makes a record of each line that is not blank, and uses the block up. `recordOf` must give JSON. */
export function recordsOfLines(
  { bytes, origin, numbers }: Lines,
  recordOf: (line: string) => Json,
  scope: Scope,
): Items {
  const items: Item[] = [];
  decodeLines(bytes, origin).forEach((line, index) => {
    origin.linesSeen = numbers?.[index] ?? (origin.linesSeen ?? 0) + 1;
    if (line.trim() === '') return;
    items.push(new Item(origin.problems?.has(line) ? line : recordOf(bareLine(line)), origin, origin.linesSeen, scope));
  });
  recycle(bytes);
  return batchOf(items, !origin.problems?.size);
}

/** A line of text without the marks that an editor may have put around it. */
function bareLine(line: string): string {
  return line.slice(line.charCodeAt(0) === 0xfeff ? 1 : 0, line.endsWith('\r') ? -1 : undefined);
}

/** The lines of a block. One that is not UTF-8 becomes a problem. */
export function decodeLines(bytes: Buffer, origin: Origin): string[] {
  if (isUtf8(bytes)) return splitLines(bytes);
  const lines: string[] = [];
  for (let start = 0; start < bytes.length; ) {
    const line = bytes.subarray(start, bytes.indexOf(Byte.LineFeed, start));
    lines.push(isUtf8(line) ? line.toString() : problemLine(origin, notUtf8(), line.toString('latin1')));
    start += line.length + 1;
  }
  return lines;
}
