import { count } from '../core/option-types.ts';
import { type Batch, countOf, keepWhere } from '../engine/batch.ts';
import { DONE, RELEASED } from '../engine/claim.ts';
import { COMPLETE, type Operator, type Outlet } from '../engine/contracts.ts';
import { defineStep } from './step.ts';

export const limit = defineStep({
  summary: 'Keep the first records, then stop the source.',
  options: { count: count({ main: true, required: true, help: 'How many to keep.' }) },
  create: (options) => ({
    kind: 'stream',
    takes: options.count,
    open(outlet, { mayStopSource }) {
      let left = options.count;
      if (left === 0 && mayStopSource) outlet.finish(COMPLETE);
      return firstRecords(outlet, mayStopSource, (batch) => {
        const before = left;
        left -= countOf(batch);
        return left <= 0 ? before : undefined;
      });
    },
  }),
});

/** Hands records on until `lastOf` says how many of a batch are the last ones. */
export function firstRecords(
  outlet: Outlet,
  mayStopSource: boolean,
  lastOf: (batch: Batch) => number | undefined,
): Operator {
  let isOver = false;
  return {
    async push(batch) {
      const kept = isOver ? 0 : lastOf(batch);
      if (kept === undefined) return outlet.emit({ ...batch, prepared: undefined });
      isOver = true;
      if (mayStopSource) outlet.finish(COMPLETE);
      await outlet.emit(keepWhere(batch, (index) => index < kept, mayStopSource ? RELEASED : DONE));
    },
  };
}
