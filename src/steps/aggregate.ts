import { expression, fields } from '../core/option-types.ts';
import type { Path } from '../core/path.ts';
import { recycle } from '../engine/blocks.ts';
import { Claim, DONE, NO_CLAIM, RELEASED } from '../engine/claim.ts';
import type { Operator, Outlet } from '../engine/contracts.ts';
import { blankItem, type Item } from '../engine/item.ts';
import type { Run } from '../engine/run.ts';
import { expressionFailure } from '../expr/runtime.ts';
import { folds } from '../fuse/folds.ts';
import { type Group, type Groups, mergeGroups, newGroup } from '../fuse/groups.ts';
import { childrenOf, objectOf } from '../json/text.ts';
import { type Json, stringify } from '../json/values.ts';
import type { Total } from './aggregate-formula.ts';
import { findTotals, foldingCode } from './aggregate-formula.ts';
import { emitInParts, Holding, sawAllInput, windowOption } from './holding.ts';
import { defineStep } from './step.ts';

export const aggregate = defineStep({
  summary:
    'Total the records with count, sum, min, max, mean, first, last and collect. Numeric text counts as its number.',
  options: {
    expression: expression({
      main: true,
      required: true,
      help: 'The result, such as {n: count(), ms: mean(latency)}.',
    }),
    groupBy: fields({ help: 'Give one result for each value of these fields.' }),
    window: windowOption,
  },
  create({ expression: setting, groupBy = [], window }, { language, run }) {
    const formula = language.uncheckedExpression(setting);
    const totals = findTotals(formula, groupBy, setting.place);
    let position = 0;
    const evaluate = formula.compile((name) =>
      Object.hasOwn(folds, name) ? `$$item.scope.$totals[${position++}]` : undefined,
    );
    const resultOf = ({ labels, states }: Group): Json => {
      const grouped = nested(groupBy.map((path, index) => [path, labels[index] ?? 'null']));
      const $totals = totals.map(({ fold }, index) => folds[fold].result(states[index]));
      const result = stringify(evaluate(blankItem({ ...run.scope, $totals }, objectOf(grouped)))) ?? 'null';
      if (grouped.length === 0) return result;
      if (result[0] !== '{') return objectOf([...grouped, ['value', result]]);
      return objectOf(new Map([...grouped, ...childrenOf(result)]));
    };
    return {
      kind: 'stream',
      demand: window === undefined ? { records: 0, waitsForEnd: 'aggregate' } : { records: Number.MAX_SAFE_INTEGER },
      prepare: { kind: 'pure', isLast: true, emit: (row) => foldingCode(row, totals, groupBy) },
      open: (outlet) => totalling(outlet, run, totals, resultOf, { window, isGrouped: groupBy.length > 0 }),
    };
  },
});

/** `a.b` and `a.c` become one object. */
function nested(labels: [Path, Json][]): [string, Json][] {
  return [...new Set(labels.map(([path]) => path[0]))].map((key) => {
    const below = labels.filter(([path]) => path[0] === key);
    return [
      key,
      below.find(([path]) => path.length === 1)?.[1] ??
        objectOf(nested(below.map(([path, json]) => [path.slice(1), json]))),
    ];
  });
}

function totalling(
  outlet: Outlet,
  run: Run,
  totals: Total[],
  resultOf: (group: Group) => Json,
  { window, isGrouped }: { window?: number; isGrouped: boolean },
): Operator {
  const used = totals.map(({ fold }) => folds[fold]);
  const groups: Groups = new Map();
  const holding = new Holding();
  let claims: Claim[] = [];
  let cancelTimer: (() => void) | undefined;

  /** Every result of a window holds the claims of all its records. */
  const close = async (emits: boolean): Promise<void> => {
    const claim = Claim.of(claims);
    const finished = emits ? [...groups.values()] : [];
    cancelTimer?.();
    cancelTimer = undefined;
    claims = [];
    groups.clear();
    holding.clear();
    let results: Item[];
    try {
      results = finished.map((group) => blankItem(run.scope, resultOf(group)));
    } catch (error) {
      claim.settle(RELEASED);
      throw expressionFailure(error);
    }
    if (claim !== NO_CLAIM) results = results.map((item) => item.with({ claim: claim.share() }));
    claim.settle(emits ? DONE : RELEASED);
    await emitInParts(results, outlet);
  };

  return {
    async push(batch) {
      if (batch.kind === 'lines') recycle(batch.bytes);
      else for (const { claim } of batch.items) if (claim !== NO_CLAIM) claims.push(claim);
      mergeGroups(groups, batch.prepared as Groups, used, (size) => holding.add(size));
      if (window !== undefined) cancelTimer ??= outlet.later(window, () => close(true));
    },
    flush: async () => (window === undefined ? undefined : close(true)),
    end(ending) {
      if (groups.size === 0 && !isGrouped && window === undefined) groups.set(0, newGroup(used, []));
      return close(sawAllInput(ending, run) || (window !== undefined && ending.kind === 'stopped'));
    },
  };
}
