/** Reusable memory for blocks of lines. Fresh megabytes cost page faults, and pile up between collections. */

export const BLOCK_SIZE = 2 ** 20;
/** Room for steps that make lines longer. */
const CAPACITY = BLOCK_SIZE * 1.5;
const free = new Set<SharedArrayBuffer>();

/** Shared, so that a thread can work on it without a copy. */
export function takeBlock(): Buffer {
  const [memory = new SharedArrayBuffer(CAPACITY)] = free;
  free.delete(memory);
  return Buffer.from(memory);
}

export function isBlock(bytes: Uint8Array): boolean {
  return bytes.buffer instanceof SharedArrayBuffer;
}

/** The last user of some bytes calls this. Other memory is left to the collector. */
export function recycle(bytes: Uint8Array): void {
  if (isBlock(bytes)) free.add(bytes.buffer as SharedArrayBuffer);
}

/** `set` copies shared memory byte by byte, where `fill` uses memcpy. */
export function copyBytes(from: Uint8Array, to: Buffer, offset = 0): void {
  if (from.length > 0) to.fill(from, offset, offset + from.length);
}
