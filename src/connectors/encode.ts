import type { Batch } from '../engine/batch.ts';
import { copyItems } from '../engine/batch.ts';
import type { Rejection } from '../engine/contracts.ts';
import type { Item } from '../engine/item.ts';
import type { Encoder } from '../formats/write.ts';
import type { Site } from './connector.ts';

/** Encodes a batch, adding the records that cannot be written to `rejections`. It stops at one that ends the run. */
export function encodeBatch(encoder: Encoder, batch: Batch, site: Site, rejections: Rejection[]): Buffer {
  let items: Item[] | undefined;
  return encoder.encode(batch, (index, failure) => {
    items ??= copyItems(batch, site.run.scope);
    rejections.push({ item: items[index], failure });
    return site.goesOnAfter(items[index]);
  });
}
