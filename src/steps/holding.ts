import { batchOf } from '../engine/batch.ts';
import type { Ending, Outlet } from '../engine/contracts.ts';
import type { Item } from '../engine/item.ts';
import type { Run } from '../engine/run.ts';

const ITEMS_PER_BATCH = 1000;

/** A result from part of the input would be wrong. But a queue or a followed log has no end other than being stopped. */
export function sawAllInput(ending: Ending, run: Run): boolean {
  return ending.kind === 'complete' || (ending.kind === 'stopped' && run.input.consumes && !run.abort.reason);
}

export async function emitInParts(items: Item[], outlet: Outlet): Promise<void> {
  for (let start = 0; start < items.length; start += ITEMS_PER_BATCH)
    await outlet.emit(batchOf(items.slice(start, start + ITEMS_PER_BATCH)));
}
