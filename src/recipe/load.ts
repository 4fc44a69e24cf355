import { type Recipe, readRecipe } from './recipe.ts';
import { parseYaml, readRecipeText } from './yaml.ts';

/** Gives the text of a recipe file. A resumed job reads its own copies. */
export type ReadText = (path: string) => string;

export function loadRecipe(path: string, readText: ReadText = readRecipeText): Recipe {
  return readRecipe(parseYaml(readText(path), path), path);
}
