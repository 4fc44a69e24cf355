import { limits, pastLimit } from '../core/limits.ts';
import type { Chunks } from '../formats/whole-lines.ts';

/** All of an answer, within the limit for one. */
export async function gather(chunks: Chunks, what: string): Promise<Buffer> {
  const parts: Buffer[] = [];
  let length = 0;
  for await (const chunk of chunks) {
    length += chunk.length;
    if (length > limits.maxResponse) throw pastLimit('maxResponse', what);
    parts.push(chunk);
  }
  return Buffer.concat(parts);
}
