import { toFailure } from '../core/errors.ts';
import { type Batch, batchOf, itemsOf } from '../engine/batch.ts';
import { DONE } from '../engine/claim.ts';
import type { Operator, Outlet } from '../engine/contracts.ts';
import type { Run, StagePlan } from '../engine/run.ts';
import type { Expression } from '../expr/expression.ts';
import type { OnError } from '../policy/on-error.ts';

/** Stages that only the records for which `when` is true go through. The others pass by at once. */
export function bypassing(stages: StagePlan[], when: Expression, onError: OnError, run: Run): StagePlan {
  return {
    stats: stages[stages.length - 1].stats,
    open(outlet) {
      const operators: Operator[] = [];
      for (const [index, stage] of stages.entries()) {
        const emit = (batch: Batch): Promise<void> => operators[index + 1]?.push(batch) ?? outlet.emit(batch);
        const inner: Outlet = {
          closed: outlet.closed,
          stats: outlet.stats,
          flush() {},
          finish: (ending) => outlet.finish(ending),
          later: (wait, action) => outlet.later(wait, action),
          emit: async (batch) => (batch.kind === 'items' && batch.items.length === 0 ? undefined : emit(batch)),
        };
        operators.push(stage.open(inner));
      }
      return {
        async push(batch) {
          const items = itemsOf(batch, run.scope);
          const applies = items.map((item) => {
            try {
              return Boolean(when.evaluate(item));
            } catch (error) {
              return toFailure(error);
            }
          });
          // Runs of either kind go on in turn, so a step that holds nothing keeps the order.
          for (let start = 0, end = 1; start < items.length; start = end++) {
            const verdict = applies[start];
            if (typeof verdict !== 'boolean') {
              await onError.absorb(items[start], verdict);
              items[start].claim.settle(DONE);
              continue;
            }
            while (applies[end] === verdict) end++;
            const part = batchOf(items.slice(start, end));
            await (verdict ? operators[0].push(part) : outlet.emit(part));
          }
        },
        async flush() {
          for (const operator of operators) await operator.flush?.();
        },
        async end(ending) {
          for (const operator of operators) await operator.end?.(ending);
        },
      };
    },
  };
}
