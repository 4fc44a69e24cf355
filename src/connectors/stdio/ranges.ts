import { openSync, readSync } from 'node:fs';
import { limits, pastLimit } from '../../core/limits.ts';
import { nextTurn } from '../../core/wait.ts';
import type { Lines } from '../../engine/batch.ts';
import { BLOCK_SIZE, takeBlock } from '../../engine/blocks.ts';
import type { Origin } from '../../engine/item.ts';
import { Byte } from '../../json/scan.ts';
import type { DescriptorInput } from './descriptor-input.ts';

const probe = Buffer.allocUnsafe(4096);

/** The position after the first line feed at or after `position`, or `size` if there is none. */
export function lineEndAfter(descriptor: number, position: number, size: number): number {
  for (let at = position; at < size; at += probe.length) {
    if (at - position > limits.maxLine) throw pastLimit('maxLine', `the line at byte ${position}`);
    const found = probe.subarray(0, readSync(descriptor, probe, 0, probe.length, at)).indexOf(Byte.LineFeed);
    if (found >= 0) return Math.min(at + found + 1, size);
  }
  return size;
}

/** The rest of a large file as ranges of whole lines, so that each thread reads its own. */
export function restAsRanges(input: DescriptorInput, origin: Origin): AsyncGenerator<Lines> {
  // A second descriptor, which stays open until the process ends, because the ranges are read after the source has finished.
  const descriptor = openSync(`/dev/fd/${input.descriptor}`, 'r');
  const { size = 0 } = input;
  let start = input.endChunks();
  return (async function* () {
    while (start < size) {
      const end = lineEndAfter(descriptor, start + BLOCK_SIZE, size);
      const unread = { descriptor, start, length: end - start };
      input.bytesRead = start = end;
      yield { kind: 'lines', bytes: takeBlock().subarray(0, unread.length), origin, unread };
      await nextTurn();
    }
  })();
}
