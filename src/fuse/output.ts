import { copyBytes, isBlock } from '../engine/blocks.ts';

/** Moves a machine's output to memory that lasts: over the input's block where it fits. */
export function storeOutput(input: Uint8Array, output: Uint8Array | undefined): Uint8Array | undefined {
  if (!output) return undefined;
  if (!isBlock(input) || output.length > input.buffer.byteLength) return new Uint8Array(output);
  const stored = Buffer.from(input.buffer, 0, output.length);
  copyBytes(output, stored);
  return stored;
}
