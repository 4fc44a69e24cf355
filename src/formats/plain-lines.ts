import { isUtf8 } from 'node:buffer';
import type { Lines } from '../engine/batch.ts';
import type { Origin } from '../engine/item.ts';
import { Byte, findSpecial, skipByteOrderMark } from '../json/scan.ts';
import { notUtf8 } from '../json/text.ts';
import { literalOf } from '../json/workspace.ts';
import { LineBuilder } from './line-builder.ts';
import { problemLine } from './problem.ts';
import type { Chunks } from './whole-lines.ts';
import { wholeLines } from './whole-lines.ts';

const OPENING = literalOf('{"line":"');
const CLOSING = literalOf('"}\n');
/** By byte, for the quote, the backslash and the control characters. */
const ESCAPES = Array.from({ length: Byte.Backslash + 1 }, (_, byte) =>
  literalOf(JSON.stringify(String.fromCharCode(byte)).slice(1, -1)),
);

/** Each line of text as `{"line": …}`. */
export async function* readPlainLines(chunks: Chunks, origin: Origin): AsyncGenerator<Lines> {
  const builder = new LineBuilder();
  let count = 0;
  for await (const block of wholeLines(chunks)) {
    const isChecked = isUtf8(block);
    const numbers: number[] = [];
    builder.begin(block);
    for (let at = 0; at < block.length; numbers.push(++count)) {
      const line = isChecked ? undefined : block.subarray(at, block.indexOf(Byte.LineFeed, at));
      if (!line || isUtf8(line)) {
        at = writeLine(builder, at);
      } else {
        builder.text(`${problemLine(origin, notUtf8(), line.toString('latin1'))}\n`);
        at += line.length + 1;
      }
    }
    yield { kind: 'lines', bytes: builder.take(), origin, numbers: Uint32Array.from(numbers), isChecked };
  }
}

/** Copies the stretches between escapes, which is much quicker than JSON.stringify. Returns the start of the next line. */
function writeLine(builder: LineBuilder, lineStart: number): number {
  builder.literal(OPENING);
  for (let start = skipByteOrderMark(builder.view, lineStart); ; ) {
    const at = findSpecial(builder.view, start);
    const byte = builder.bytes[at];
    builder.length = builder.append(builder.length, start, at);
    start = at + 1;
    if (byte === Byte.LineFeed) {
      builder.literal(CLOSING);
      return start;
    }
    if (byte !== Byte.Return || builder.bytes[start] !== Byte.LineFeed) builder.literal(ESCAPES[byte]);
  }
}
