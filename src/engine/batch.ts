import { Byte } from '../json/scan.ts';
import { recycle } from './blocks.ts';
import type { Outcome } from './claim.ts';
import { Item, type Origin, type Scope } from './item.ts';

/** Whole lines of JSON, each ending in a line feed. They carry no claims and no variables of their own. */
export interface Lines {
  kind: 'lines';
  bytes: Buffer;
  origin: Origin;
  /** The line in its origin that each came from. Missing only until the first stage has counted them. */
  numbers?: Uint32Array;
  /** What the steps before a stream step worked out for it, such as sort keys. */
  prepared?: unknown;
  /** Its source made or checked each line, and numbered them, so they need no check of their own. */
  isChecked?: boolean;
}

export interface Items {
  kind: 'items';
  items: Item[];
  prepared?: unknown;
  isChecked?: boolean;
}

export type Batch = Lines | Items;

/** What an item costs beside its text, so that queues of tiny records are bounded too. */
const ITEM_OVERHEAD = 200;

export function batchOf(items: Item[], isChecked = false): Items {
  return { kind: 'items', items, isChecked };
}

export function countOf(batch: Batch): number {
  return batch.kind === 'items' ? batch.items.length : (batch.numbers?.length ?? 0);
}

export function sizeOf(batch: Batch): number {
  if (batch.kind === 'lines') return batch.bytes.length;
  return batch.items.reduce((size, item) => size + item.text.length + ITEM_OVERHEAD, 0);
}

export function splitLines(bytes: Buffer): string[] {
  const lines = bytes.toString().split('\n');
  lines.pop();
  return lines;
}

export function joinLines(lines: string[]): Buffer {
  return Buffer.from(lines.length === 0 ? '' : `${lines.join('\n')}\n`);
}

/** Leaves the batch to its owner. */
export function copyItems(batch: Batch, scope: Scope): Item[] {
  if (batch.kind === 'items') return batch.items;
  const { bytes, origin, numbers } = batch;
  return splitLines(bytes).map((text, index) => new Item(text, origin, numbers?.[index] ?? 0, scope));
}

/** Uses the batch up. */
export function itemsOf(batch: Batch, scope: Scope): Item[] {
  const items = copyItems(batch, scope);
  if (batch.kind === 'lines') recycle(batch.bytes);
  return items;
}

export function bytesOf(batch: Batch): Buffer {
  return batch.kind === 'lines' ? batch.bytes : joinLines(batch.items.map((item) => item.text));
}

export function settleBatch(batch: Batch, outcome: Outcome): void {
  if (batch.kind === 'lines') recycle(batch.bytes);
  else for (const item of batch.items) item.claim.settle(outcome);
}

/** Keeps the records at the indexes that pass, and settles the others. Uses the batch up. */
export function keepWhere(batch: Batch, passes: (index: number) => boolean, others: Outcome): Batch {
  if (batch.kind === 'items') {
    return batchOf(batch.items.filter((item, index) => passes(index) || item.claim.settle(others)));
  }
  const { bytes, origin } = batch;
  let start = 0;
  let length = 0;
  const numbers = batch.numbers?.filter((_, index) => {
    const end = bytes.indexOf(Byte.LineFeed, start) + 1;
    const kept = passes(index);
    if (kept && start !== length) bytes.copyWithin(length, start, end);
    if (kept) length += end - start;
    start = end;
    return kept;
  });
  return { kind: 'lines', bytes: bytes.subarray(0, length), origin, numbers };
}
