import type { Batch } from '../engine/batch.ts';
import { splitLines } from '../engine/batch.ts';
import type { Rejection } from '../engine/contracts.ts';
import { Item } from '../engine/item.ts';
import type { Encoder } from '../formats/write.ts';
import type { Site } from './connector.ts';

/** Encodes a batch, adding the records that cannot be written to `rejections`. It stops at one that ends the run. */
export function encodeBatch(encoder: Encoder, batch: Batch, site: Site, rejections: Rejection[]): Buffer {
  let texts: string[] | undefined;
  return encoder.encode(batch, (index, failure) => {
    if (batch.kind === 'lines') texts ??= splitLines(batch.bytes);
    const item =
      batch.kind === 'items'
        ? batch.items[index]
        : new Item(texts?.[index] ?? '', batch.origin, batch.numbers?.[index] ?? 0, site.run.scope);
    rejections.push({ item, failure });
    return site.goesOnAfter(item);
  });
}
