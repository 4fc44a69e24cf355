import manifest from '../../package.json';
import { commandPages } from './command-pages.ts';
import { recipePage } from './recipe-page.ts';
import { recipeSchema } from './recipe-schema.ts';

/** The text of each generated file, by its path. */
export function generatedFiles(): Map<string, string> {
  const pages = new Map([...commandPages(), recipePage()].map(({ file, text }) => [`man/${file}`, text]));
  return new Map([
    ...pages,
    ['schema/recipe.schema.json', `${JSON.stringify(recipeSchema(), null, 1)}\n`],
    // npm installs only the pages that are listed one by one.
    ['package.json', `${JSON.stringify({ ...manifest, man: [...pages.keys()] }, null, 2)}\n`],
  ]);
}
