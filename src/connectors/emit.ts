import type { Lines } from '../engine/batch.ts';
import type { Outlet } from '../engine/contracts.ts';

/** Hands blocks on until they end, or nobody wants more. */
export async function emitAll(blocks: AsyncIterable<Lines>, outlet: Outlet): Promise<void> {
  for await (const block of blocks) {
    await outlet.emit(block);
    if (outlet.closed.reason) return;
  }
}
