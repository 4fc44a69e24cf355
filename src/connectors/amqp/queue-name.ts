import { basename, dirname, resolve } from 'node:path';

/** `cli_pipeline_KEY`, or for a recipe its folder and file name: `APP_pipeline_RECIPE`. */
export function derivedQueueName(keys: string[], recipeFile: string | undefined): string {
  if (!recipeFile) return `cli_pipeline_${keys.join('_')}`;
  return `${basename(dirname(resolve(recipeFile)))}_pipeline_${basename(recipeFile).replace(/\.ya?ml$/i, '')}`;
}
