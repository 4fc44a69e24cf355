import { fields } from '../core/option-types.ts';
import { defineStep } from './step.ts';

export const omit = defineStep({
  summary: 'Remove these fields.',
  options: { fields: fields({ main: true, required: true, help: 'The fields to remove.' }) },
  create: (options) => ({
    kind: 'pure',
    emit: (row, into) => row.onCopy(options.fields.map((path) => `$$row.omit(${row.source(path)});`).join('\n'), into),
  }),
});
