import { expression, toggle } from '../core/option-types.ts';
import { itemsOf, keepWhere } from '../engine/batch.ts';
import { RELEASED } from '../engine/claim.ts';
import type { Operator, Outlet } from '../engine/contracts.ts';
import type { Item } from '../engine/item.ts';
import type { Run } from '../engine/run.ts';
import { unwrap } from '../expr/syntax.ts';
import { compareKeys, type SortKey } from '../json/order.ts';
import { emitInParts, Holding, sawAllInput } from './holding.ts';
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
    const parts = (key.elements ?? [key]).map((part) => {
      // A minus turns the order round, for text and dates too.
      const node = unwrap(part.node);
      const isTurned = node.type === 'UnaryExpression' && node.operator === '-';
      return {
        value: isTurned ? part.part(node.argument) : part,
        direction: isTurned === Boolean(options.desc) ? 1 : -1,
      };
    });
    const compare = comparer(parts.map(({ direction }) => direction));
    return {
      kind: 'stream',
      demand: { records: 0, waitsForEnd: 'sort' },
      prepare: {
        kind: 'pure',
        emit(row) {
          const keys = parts.map(({ value }) => `$$library.sortKey(${row.value(value)})`);
          return row.prepare(keys.length === 1 ? keys[0] : `[${keys}]`);
        },
      },
      open: (outlet, { next }) =>
        sorting(outlet, run, compare, (next?.kind === 'stream' && next.takes) || Number.POSITIVE_INFINITY),
    };
  },
});

function comparer(directions: number[]): (a: Key, b: Key) => number {
  if (directions.length === 1) return (a, b) => compareKeys(a as SortKey, b as SortKey) * directions[0];
  return (a, b) => {
    let order = 0;
    for (let index = 0; index < directions.length && order === 0; index++)
      order = compareKeys((a as SortKey[])[index], (b as SortKey[])[index]) * directions[index];
    return order;
  };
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
