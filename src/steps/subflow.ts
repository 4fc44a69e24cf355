import { structure, template } from '../core/option-types.ts';
import { defineStep } from './step.ts';

export const subflow = defineStep({
  summary: 'Run another recipe, which has no source, on the record. Its outputs are the result.',
  holdsSteps: 'in turn',
  options: {
    recipe: template({ main: true, required: true, argument: 'FILE', help: 'The recipe.' }),
    inputs: structure({ help: 'Its inputs, by name.' }),
  },
  create: async ({ recipe, inputs }, { compileRecipe }) => ({
    kind: 'control',
    ...(await compileRecipe(recipe, inputs)),
  }),
});
