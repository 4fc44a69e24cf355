import { limits, pastLimit } from '../core/limits.ts';
import { duration } from '../core/option-types.ts';
import { batchOf } from '../engine/batch.ts';
import type { Ending, Outlet } from '../engine/contracts.ts';
import type { Item } from '../engine/item.ts';
import type { Run } from '../engine/run.ts';

const ITEMS_PER_BATCH = 1000;

/** A result from part of the input would be wrong. */
export function sawAllInput(ending: Ending, run: Run): boolean {
  return run.isWhole(ending) && !(ending.kind === 'stopped' && run.abort.reason);
}

export async function emitInParts(items: Item[], outlet: Outlet): Promise<void> {
  for (let start = 0; start < items.length; start += ITEMS_PER_BATCH)
    await outlet.emit(batchOf(items.slice(start, start + ITEMS_PER_BATCH)));
}

/** Counts what a step keeps in memory. */
export class Holding {
  private bytes = 0;

  /** Counts one entry of `length` characters, with what it costs to keep track of it. */
  add(length: number): void {
    this.bytes += length + 100;
    if (this.bytes > limits.maxHold) throw pastLimit('maxHold', 'what it holds in memory').with({ fatal: true });
  }

  clear(): void {
    this.bytes = 0;
  }
}

export const windowOption = duration({ help: 'Start afresh after this long, for all keys at once.' });
