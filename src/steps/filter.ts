import { expression } from '../core/option-types.ts';
import { defineStep } from './step.ts';

export const filter = defineStep({
  summary: 'Keep the records for which an expression is true.',
  options: { expression: expression({ main: true, required: true, help: 'What must be true.' }) },
  create(options, { language }) {
    const condition = language.expression(options.expression);
    return { kind: 'pure', resultless: true, emit: (row) => `if (!${row.value(condition)}) return;` };
  },
});
