import { structure } from '../core/option-types.ts';
import { smallTask } from './small-task.ts';
import { defineStep } from './step.ts';

export const variable = defineStep({
  summary: 'Give a value as the result.',
  options: { value: structure({ main: true, required: true, help: 'Any value, with templates in its strings.' }) },
  create: ({ value }, { language }) => smallTask(language.structure(value), async (json) => json),
});
