import { expression, fields } from '../core/option-types.ts';
import { recycle } from '../engine/blocks.ts';
import { Claim, DONE, NO_CLAIM, RELEASED } from '../engine/claim.ts';
import type { Operator, Outlet } from '../engine/contracts.ts';
import { blankItem, type Item } from '../engine/item.ts';
import type { Run } from '../engine/run.ts';
import { expressionFailure } from '../expr/runtime.ts';
import { folds } from '../fuse/folds.ts';
import type { Totals } from '../fuse/groups.ts';
import { Groups } from '../fuse/groups.ts';
import type { Json } from '../json/values.ts';
import type { Total } from './aggregate-formula.ts';
import { compileResult, findTotals, foldingCode } from './aggregate-formula.ts';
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
    const resultOf = compileResult(formula, groupBy, run.scope);
    return {
      kind: 'stream',
      demand: window === undefined ? { records: 0, waitsForEnd: 'aggregate' } : { records: Number.MAX_SAFE_INTEGER },
      prepare: { kind: 'pure', isLast: true, emit: (row) => foldingCode(row, totals, groupBy) },
      open: (outlet) => totalling(outlet, run, totals, resultOf, { window, isGrouped: groupBy.length > 0 }),
    };
  },
});

function totalling(
  outlet: Outlet,
  run: Run,
  totals: Total[],
  resultOf: (labels: Json[], totals: unknown[]) => Json,
  { window, isGrouped }: { window?: number; isGrouped: boolean },
): Operator {
  const used = totals.map(({ fold }) => folds[fold]);
  let groups = new Groups(used);
  const holding = new Holding();
  let claims: Claim[] = [];
  let cancelTimer: (() => void) | undefined;

  /** Every result of a window holds the claims of all its records. */
  const close = async (emits: boolean): Promise<void> => {
    const claim = Claim.of(claims);
    const finished = groups;
    cancelTimer?.();
    cancelTimer = undefined;
    claims = [];
    groups = new Groups(used);
    holding.clear();
    let results: Item[];
    try {
      const resultAt = (group: number): Json => resultOf(finished.labelsOf(group), finished.resultsOf(group));
      results = emits ? finished.totals.keys.map((_, group) => blankItem(run.scope, resultAt(group))) : [];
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
      const growth = groups.merge(batch.prepared as Totals);
      if (growth > 0) holding.add(growth);
      if (window !== undefined) cancelTimer ??= outlet.later(window, () => close(true));
    },
    flush: async () => (window === undefined ? undefined : close(true)),
    end(ending) {
      if (groups.numbers.size === 0 && !isGrouped && window === undefined) groups.open(0, '');
      return close(sawAllInput(ending, run) || (window !== undefined && ending.kind === 'stopped'));
    },
  };
}
