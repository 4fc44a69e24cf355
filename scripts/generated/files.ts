import manifest from '../../package.json';
import { SHORTHANDS } from '../../src/cli/commands.ts';
import { commandPages } from './command-pages.ts';
import { recipePage } from './recipe-page.ts';
import { recipeSchema } from './recipe-schema.ts';

/** The text of each generated file, by its path. */
export function generatedFiles(): Map<string, string> {
  const pages = new Map([...commandPages(), recipePage()].map(({ file, text }) => [`man/${file}`, text]));
  const shorthands = SHORTHANDS.map((name) => `dist/man/${name}.1`);
  return new Map([
    ...pages,
    ['schema/recipe.schema.json', `${JSON.stringify(recipeSchema(), null, 1)}\n`],
    // npm installs only the pages that are listed one by one.
    ['package.json', `${JSON.stringify({ ...manifest, man: [...pages.keys(), ...shorthands] }, null, 2)}\n`],
  ]);
}
