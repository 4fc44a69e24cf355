import { expression } from '../core/option-types.ts';
import { spelledJson } from './spelling.ts';
import { defineStep } from './step.ts';

export const map = defineStep({
  summary: 'Replace the record with the value of an expression.',
  options: { expression: expression({ main: true, required: true, help: 'The new record.' }) },
  create(options, { language }) {
    const result = language.expression(options.expression);
    const { members } = result;
    return {
      kind: 'pure',
      emit: (row, into) =>
        members && !into
          ? row.build(members.map(([key, value]) => [key, value.path ?? spelledJson(row, value)]))
          : row.place(spelledJson(row, result), into),
    };
  },
});
