import { limits, pastLimit } from '../core/limits.ts';
import { Byte } from '../json/scan.ts';

export type Chunks = AsyncIterable<Buffer> | Iterable<Buffer>;

/** Blocks that end in a line feed. `keepsTail` decides about a last line that has none. */
export async function* wholeLines(
  chunks: Chunks,
  keepsTail = (_tail: Buffer): boolean => true,
): AsyncGenerator<Buffer> {
  let parts: Buffer[] = [];
  let length = 0;
  for await (const chunk of chunks) {
    const end = chunk.lastIndexOf(Byte.LineFeed) + 1;
    if (length + (end ? chunk.indexOf(Byte.LineFeed) : chunk.length) > limits.maxLine)
      throw pastLimit('maxLine', 'this line');
    const rest = end < chunk.length ? Buffer.from(chunk.subarray(end)) : undefined;
    if (end > 0) {
      const block = length === 0 ? chunk.subarray(0, end) : Buffer.concat([...parts, chunk.subarray(0, end)]);
      parts = [];
      length = 0;
      yield block;
    }
    if (rest) {
      parts.push(rest);
      length += rest.length;
    }
  }
  const tail = Buffer.concat([...parts, Buffer.of(Byte.LineFeed)]);
  if (length > 0 && keepsTail(tail)) yield tail;
}
