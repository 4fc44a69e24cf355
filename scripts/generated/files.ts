import { commandPages } from './command-pages.ts';
import { recipePage } from './recipe-page.ts';
import { recipeSchema } from './recipe-schema.ts';

/** The text of each generated file, by its path. */
export function generatedFiles(): Map<string, string> {
  return new Map([
    ...[...commandPages(), recipePage()].map(({ file, text }): [string, string] => [`man/${file}`, text]),
    ['schema/recipe.schema.json', `${JSON.stringify(recipeSchema(), null, 1)}\n`],
  ]);
}
