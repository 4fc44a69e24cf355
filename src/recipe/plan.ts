import type { SinkStep } from '../connectors/connector.ts';
import { UsageError } from '../core/errors.ts';
import { placed, type Setting, settingOf } from '../core/options.ts';
import { sourceOf } from '../engine/fixed-source.ts';
import { blankItem, Item } from '../engine/item.ts';
import type { Plan, Run } from '../engine/run.ts';
import { StageStats } from '../engine/stats.ts';
import { FieldWatch } from '../expr/watch.ts';
import type { Json } from '../json/values.ts';
import { Slots } from '../policy/slots.ts';
import type { SourceStep } from '../steps/step.ts';
import { compileStep } from './compile.ts';
import { type Compilation, type Environment, type Hooks, Names } from './environment.ts';
import { resolveInputs } from './inputs.ts';
import { concurrencyOption, type Recipe } from './recipe.ts';
import { defaultableOptions } from './spec.ts';
import { StageBuilder } from './stages.ts';
import { fillInputs, idleOptions, UnknownValue } from './step-options.ts';

export interface Planned {
  plan: Plan;
  warnings: string[];
  /** Has more warnings once the run is over. */
  watch: FieldWatch;
}

export function isJob({ types, steps }: Recipe): boolean {
  return !types.specOf(steps[0]).definition.isSource;
}

/** Checks a recipe and makes it ready to run. Nothing is read or sent yet. */
export async function planRecipe(
  recipe: Recipe,
  inputs: Map<string, unknown>,
  run: Run,
  hooks: Hooks = {},
): Promise<Planned> {
  run.scope = resolveInputs(recipe.inputs, inputs, hooks.standInInputs);
  const compilation: Compilation = {
    run,
    hooks,
    watch: new FieldWatch(),
    warnings: [],
    usesStdout: false,
    shared: new Map(),
  };
  const { defaults, file } = recipe;
  const environment: Environment = {
    compilation,
    recipe,
    defaults,
    names: new Names(run.scope),
    isJob: isJob(recipe),
    trail: file ? [file] : [],
  };
  if (recipe.concurrency) compilation.slots = recipeSlots(recipe.concurrency, environment);
  const plan = await (environment.isJob ? planJob(environment) : planStream(environment));
  const anywhere = new Map(recipe.steps.flatMap((step) => [...recipe.types.specOf(step).common]));
  return {
    plan,
    watch: compilation.watch,
    warnings: [...idleOptions(defaultableOptions, defaults, anywhere), ...compilation.warnings],
  };
}

function recipeSlots(setting: Setting, environment: Environment): Slots | undefined {
  try {
    return new Slots(
      placed(setting.place, () => concurrencyOption.parse(fillInputs(setting, environment))),
      environment.compilation.run.counters,
    );
  } catch (error) {
    if (error instanceof UnknownValue) return undefined;
    throw error;
  }
}

/** A job is a stream of one record. */
async function planJob(environment: Environment): Promise<Plan> {
  const { compilation, recipe } = environment;
  const { run, hooks } = compilation;
  const flow = await (await import('./job.ts')).compileJob(environment);
  const builder = new StageBuilder(undefined, run);
  await builder.addTask(flow.run, new StageStats(recipe.name ?? 'job'));
  if (recipe.outputs) await addStdout(builder, environment);
  return {
    source: sourceOf([blankItem(run.scope, hooks.records?.[0])]),
    sourceStats: new StageStats('start'),
    stages: builder.stages,
  };
}

async function planStream(environment: Environment): Promise<Plan> {
  const { compilation, recipe } = environment;
  const { run, hooks } = compilation;
  if (recipe.outputs)
    throw new UsageError(
      'outputs are for a job, and this recipe has a source. End it with a map step.',
      recipe.outputs.place,
    );
  const first = await compileStep(recipe.steps[0], environment);
  const { source, following } = first.step as SourceStep;
  const builder = new StageBuilder(first, run);
  for (const setting of [...following, ...recipe.steps.slice(1)])
    await builder.add(await compileStep(setting, { ...environment, isTopLevel: true }));
  if (!builder.deliversAll) await addStdout(builder, environment);
  builder.closeFusion();
  const given = (text: Json, index: number): Item => new Item(text, { name: 'input', meta: {} }, index + 1, run.scope);
  return {
    source: hooks.records ? sourceOf(hooks.records.map(given)) : source,
    sourceStats: first.stats,
    stages: builder.stages,
  };
}

/** Records that reach the end without having been sent anywhere go to stdout. */
async function addStdout(builder: StageBuilder, environment: Environment): Promise<void> {
  const { sendsElsewhere } = environment.compilation;
  const settings = { type: 'push', label: 'stdout' };
  const compiled = await compileStep(settingOf(settings, 'stdout'), { ...environment, defaults: new Map() });
  const unsent = sendsElsewhere && !environment.isJob ? (item: Item): boolean => !item.sent : undefined;
  if (compiled.step.kind === 'sink') return builder.addSink(compiled.step as SinkStep, compiled, unsent);
  const { run } = await (await import('./task.ts')).taskOf(compiled);
  await builder.addTask(async (item, frame) => (unsent?.(item) === false ? [item] : run(item, frame)), compiled.stats);
}
