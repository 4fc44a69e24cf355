import { arrayOf, elementsOf } from '../json/text.ts';
import { batchOf, itemsOf } from './batch.ts';
import { Claim, RELEASED } from './claim.ts';
import type { Operator, Outlet } from './contracts.ts';
import { Item, type Scope } from './item.ts';

export interface BatchLimits {
  size?: number;
  bytes?: number;
  wait: number;
}

/** Several records as one, which is their list and holds their claims. */
export function listOfItems(members: Item[], scope: Scope, claim: Claim): Item {
  const [{ origin, line }] = members;
  const list = new Item(arrayOf(members.map((member) => member.text)), origin, line, scope, claim);
  list.members = members;
  return list;
}

/** A list of records as NDJSON. */
export function linesOfList({ members, text }: Item): string {
  return `${(members?.map((member) => member.text) ?? elementsOf(text)).join('\n')}\n`;
}

/** Gives `inner` lists of records, each closed by count, size or time, whichever comes first. */
export function batching(
  { size = Number.POSITIVE_INFINITY, bytes, wait }: BatchLimits,
  outlet: Outlet,
  scope: Scope,
  inner: Operator,
): Operator {
  let open: Item[] = [];
  /** As a JSON list: the brackets and the commas count. */
  let openBytes = 1;
  let closed: Item[] = [];
  let cancelTimer: (() => void) | undefined;

  const close = (): void => {
    if (open.length > 0)
      closed.push(
        listOfItems(
          open,
          scope,
          Claim.of(
            open.map((item) => item.claim),
            true,
          ),
        ),
      );
    open = [];
    openBytes = 1;
    cancelTimer?.();
    cancelTimer = undefined;
  };
  const handOn = async (): Promise<void> => {
    const lists = closed;
    closed = [];
    if (lists.length > 0) await inner.push(batchOf(lists));
  };
  const closeNow = (): Promise<void> => {
    close();
    return handOn();
  };

  return {
    async push(batch) {
      for (const item of itemsOf(batch, scope)) {
        const length = bytes ? Buffer.byteLength(item.text) + 1 : 0;
        if (item.claim.alone || (bytes && openBytes + length > bytes)) close();
        open.push(item);
        openBytes += length;
        if (item.claim.alone || open.length >= size) close();
      }
      await handOn();
      if (open.length > 0) cancelTimer ??= outlet.later(wait, closeNow);
    },
    async flush() {
      await closeNow();
      await inner.flush?.();
    },
    async end(ending) {
      if (ending.kind === 'cut') for (const item of open.splice(0)) item.claim.settle(RELEASED);
      await closeNow();
      await inner.end?.(ending);
    },
  };
}
