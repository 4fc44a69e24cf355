import { expression } from '../core/option-types.ts';
import { countOf } from '../engine/batch.ts';
import { firstRecords } from './limit.ts';
import { defineStep } from './step.ts';

export const until = defineStep({
  summary: 'Keep records up to the first for which an expression is true, then stop the source.',
  options: { expression: expression({ main: true, required: true, help: 'What is true of the last record.' }) },
  create(options, { language }) {
    const condition = language.expression(options.expression);
    return {
      kind: 'stream',
      takes: Number.POSITIVE_INFINITY,
      prepare: { kind: 'pure', emit: (row) => row.prepare(`!!${row.value(condition)}`) },
      open: (outlet, { mayStopSource }) =>
        firstRecords(
          outlet,
          mayStopSource,
          (batch) => (batch.prepared as boolean[]).slice(0, countOf(batch)).indexOf(true) + 1 || undefined,
        ),
    };
  },
});
