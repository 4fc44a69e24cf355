import { copyBytes, isBlock } from '../engine/blocks.ts';
import type { BlockResult } from './machine.ts';

/** Moves a machine's output to memory that lasts: over the input's block where it fits. */
export function withStoredOutput(input: Uint8Array, result: BlockResult): BlockResult {
  const output = result.bytes;
  if (!output) return result;
  if (!isBlock(input) || output.length > input.buffer.byteLength) return { ...result, bytes: new Uint8Array(output) };
  const bytes = Buffer.from(input.buffer, 0, output.length);
  copyBytes(output, bytes);
  return { ...result, bytes };
}
