import { closeNote, updateNote } from '../connectors/stdio/notes.ts';
import type { Setting } from '../core/options.ts';
import { say, warn } from '../core/stderr.ts';
import type { Ending } from '../engine/contracts.ts';
import { Run } from '../engine/run.ts';
import type { Hooks } from '../recipe/environment.ts';
import { isJob, planRecipe } from '../recipe/plan.ts';
import type { Recipe } from '../recipe/recipe.ts';
import { StepTypes } from '../recipe/spec.ts';
import { STEPS } from '../steps/index.ts';
import type { StepDefinition } from '../steps/step.ts';
import type { Invocation } from './command.ts';
import { startProgress } from './progress.ts';
import { dryRunOption, stopOptions, watchOptions } from './shared-options.ts';
import { watchForStop } from './signals.ts';
import { reportCounts, reportStats, retryHint } from './summary.ts';

export interface Execution {
  inputs?: Map<string, unknown>;
  hooks?(run: Run): Hooks;
  /** Called once the recipe has proved valid. */
  onStart?(): void;
  /** Called after the outcome has been reported. */
  onEnd?(ending: Ending): void;
}

/** Flags compile to a recipe, so that there is one engine. */
export function recipeOfFlags(
  steps: Setting[],
  defaults: Map<string, Setting>,
  types: Record<string, StepDefinition> = {},
): Recipe {
  return { folder: '.', inputs: [], steps, defaults, types: new StepTypes({ ...STEPS, ...types }) };
}

/** Runs a recipe as a command: with signals, progress, stats and an exit status. */
export async function execute(
  recipe: Recipe,
  invocation: Invocation,
  { inputs = new Map(), hooks, onStart, onEnd }: Execution = {},
): Promise<number> {
  const options = invocation.values({ ...stopOptions, ...watchOptions, dryRun: dryRunOption });
  const run = new Run();
  run.dryRun = options.dryRun === true;
  run.requireLink = options.requireLink === true;
  const stopped = watchForStop(options, run.stop, run.abort);
  const { plan, warnings, watch } = await planRecipe(recipe, inputs, run, hooks?.(run));
  warnings.forEach(warn);
  if (options.metrics)
    await (await import('../observe/metrics.ts')).serveMetrics(options.metrics, () => new Map([['', run]]));
  onStart?.();

  const hideProgress = options.quiet ? undefined : startProgress(run, isJob(recipe));
  const ending = await run.execute(plan);
  await hideProgress?.();
  const failure =
    ending.kind === 'failed' && !(stopped.status && ending.failure.code === 'broken') ? ending.failure : undefined;
  if (failure) say(failure.describe() + retryHint(failure));
  else if (ending.kind === 'complete') watch.warnings().forEach(warn);
  reportCounts(run.counters);
  if (options.stats || options.statsFile) await reportStats(run, options.stats, options.statsFile);
  onEnd?.(ending);

  const { consumes, doubtful } = run.input;
  const isWhole = run.isWhole(ending) || ending.kind === 'cut';
  updateNote({ consumes });
  closeNote(isWhole ? (doubtful ? 'doubtful' : 'clean') : 'broken');
  if (stopped.status) return stopped.status;
  if (failure) return failure.code === 'usage' ? 2 : 1;
  return run.counters.deadLettered + run.counters.returned > 0 ? 3 : 0;
}
