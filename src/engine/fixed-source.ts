import { batchOf } from './batch.ts';
import type { Source } from './contracts.ts';
import type { Item } from './item.ts';
export function sourceOf(items: Item[]): Source {
  return { read: async (outlet) => void (await outlet.emit(batchOf(items))) };
}
