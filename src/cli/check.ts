import { UsageError } from '../core/errors.ts';
import { limitOptions } from '../core/limits.ts';
import { say, warn } from '../core/stderr.ts';
import { Run } from '../engine/run.ts';
import { planRecipe } from '../recipe/plan.ts';
import type { Recipe } from '../recipe/recipe.ts';
import type { CommandDefinition } from './command.ts';
import { inputOption, stopOptions } from './shared-options.ts';

/** Loads a recipe and compiles it, with stand-ins for the inputs that it is not given. */
export async function checkRecipe(address: string, inputs: Map<string, string> = new Map()): Promise<Recipe> {
  const { file } = await (await import('./run-recipe.ts')).locateRecipe(address);
  const recipe = (await import('../recipe/load.ts')).loadRecipe(file);
  (await planRecipe(recipe, inputs, new Run(), { standInInputs: new Set() })).warnings.forEach(warn);
  return recipe;
}

export const checkCommand: CommandDefinition = {
  name: 'check',
  arguments: '<RECIPE...>',
  summary: 'Check recipes without running them.',
  description: 'It is silent about a good recipe, warns of options that can have no effect, and exits 2 on a mistake.',
  groups: { Recipe: { input: inputOption, deadline: stopOptions.deadline }, Limits: limitOptions },
  examples: ['pipeline check recipes/*.yml'],
  async run(invocation) {
    let status = 0;
    for (const address of invocation.words.filter((word) => !/\.test\.ya?ml$/.test(word))) {
      try {
        await checkRecipe(address, invocation.values({ input: inputOption }).input);
      } catch (error) {
        if (!(error instanceof UsageError)) throw error;
        say(error.message);
        status = 2;
      }
    }
    return status;
  },
};
