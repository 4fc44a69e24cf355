import { Holding } from '../core/limits.ts';
import { expression, toggle } from '../core/option-types.ts';
import { itemsOf, keepWhere } from '../engine/batch.ts';
import { RELEASED } from '../engine/claim.ts';
import type { Operator, Outlet } from '../engine/contracts.ts';
import type { Item } from '../engine/item.ts';
import type { Run } from '../engine/run.ts';
import { compareKeys, type SortKey } from '../json/order.ts';
import { emitInParts, sawAllInput } from './holding.ts';
import { defineStep } from './step.ts';

type Key = SortKey | SortKey[];

export const sort = defineStep({
  summary: 'Sort the records. Numeric text sorts as its number, and equal keys keep their order.',
  options: {
    expression: expression({ main: true, required: true, help: 'The key, or a list of keys such as [city, -age].' }),
    desc: toggle({ help: 'Largest first.' }),
  },
  create(options, { language, run }) {
    const key = language.expression(options.expression);
    const { elements } = key;
    const ascending = (elements ? compareLists : compareKeys) as (a: Key, b: Key) => number;
    const compare = options.desc ? (a: Key, b: Key): number => ascending(b, a) : ascending;
    return {
      kind: 'stream',
      demand: { records: 0, waitsForEnd: 'sort' },
      prepare: {
        kind: 'pure',
        emit(row) {
          const keys = (elements ?? [key]).map((part) => `$$library.sortKey(${row.value(part)})`);
          return row.prepare(elements ? `[${keys}]` : keys[0]);
        },
      },
      open: (outlet, { next }) =>
        sorting(outlet, run, compare, (next?.kind === 'stream' && next.takes) || Number.POSITIVE_INFINITY),
    };
  },
});

function compareLists(a: SortKey[], b: SortKey[]): number {
  let order = 0;
  for (let index = 0; index < a.length && order === 0; index++) order = compareKeys(a[index], b[index]);
  return order;
}

/** Holds only what can still be among the first `wanted`. */
function sorting(outlet: Outlet, run: Run, compare: (a: Key, b: Key) => number, wanted: number): Operator {
  const held: { key: Key; item: Item }[] = [];
  const holding = new Holding();
  let worst: { key: Key } | undefined;
  const trim = (): void => {
    held.sort((a, b) => compare(a.key, b.key));
    for (const { item } of held.splice(wanted)) item.claim.settle(RELEASED);
    worst = held[wanted - 1];
  };
  return {
    async push(batch) {
      let keys = batch.prepared as Key[];
      let candidates = batch;
      if (worst) {
        const isBetter = keys.map((key) => compare(key, (worst as { key: Key }).key) < 0);
        keys = keys.filter((_, index) => isBetter[index]);
        candidates = keepWhere(batch, (index) => isBetter[index], RELEASED);
      }
      let counted = held.length;
      for (const [index, item] of itemsOf(candidates, run.scope).entries()) held.push({ key: keys[index], item });
      if (held.length >= wanted * 2) {
        trim();
        holding.clear();
        counted = 0;
      }
      for (const { item } of held.slice(counted)) holding.add(item.text.length + 100);
    },
    async end(ending) {
      if (!sawAllInput(ending, run)) return held.forEach(({ item }) => void item.claim.settle(RELEASED));
      trim();
      await emitInParts(
        held.splice(0).map(({ item }) => item),
        outlet,
      );
    },
  };
}
