import { clock } from '../core/clock.ts';
import { expression } from '../core/option-types.ts';
import { keepWhere } from '../engine/batch.ts';
import { Claim, DONE, NO_CLAIM } from '../engine/claim.ts';
import type { Operator, Outlet } from '../engine/contracts.ts';
import type { Item } from '../engine/item.ts';
import { Holding, windowOption } from './holding.ts';
import { defineStep } from './step.ts';

export const unique = defineStep({
  summary: 'Keep the first record for each key. Records without a key are all kept.',
  options: { expression: expression({ main: true, required: true, help: 'The key.' }), window: windowOption },
  create(options, { language }) {
    const key = language.expression(options.expression);
    return {
      kind: 'stream',
      prepare: {
        kind: 'pure',
        emit: (row) =>
          `const $$key = ${row.value(key)}; ${row.prepare('$$key === undefined ? $$key : $$library.keyOf($$key)')}`,
      },
      open: (outlet) => firstOfEachKey(outlet, options.window ?? Number.POSITIVE_INFINITY),
    };
  },
});

function firstOfEachKey(outlet: Outlet, window: number): Operator {
  const seen = new Set<string | number | undefined>();
  const holding = new Holding();
  let windowEnd = 0;

  /** A record that comes back after a failure must not count as its own duplicate. */
  const forgetting = (item: Item, key: string | number | undefined): Item => {
    const { claim } = item;
    const watched = new Claim(
      claim.terms,
      (outcome) => {
        if (outcome.kind !== 'done') seen.delete(key);
        claim.settle(outcome);
      },
      [claim],
    );
    watched.alone = claim.alone;
    return item.with({ claim: watched });
  };

  return {
    async push(batch) {
      if (clock() >= windowEnd) {
        seen.clear();
        holding.clear();
        windowEnd = clock() + window;
      }
      const keys = batch.prepared as (string | number | undefined)[];
      const keptKeys: typeof keys = [];
      const isNew = (index: number): boolean => {
        const key = keys[index];
        const { size } = seen;
        if (key !== undefined && seen.add(key).size === size) return false;
        keptKeys.push(key);
        return true;
      };
      const kept = keepWhere(batch, isNew, DONE);
      if (kept.kind === 'items')
        kept.items = kept.items.map((item, index) =>
          item.claim === NO_CLAIM ? item : forgetting(item, keptKeys[index]),
        );
      await outlet.emit(kept);
      for (const key of keptKeys) if (key !== undefined) holding.add(typeof key === 'string' ? key.length : 0);
    },
  };
}
