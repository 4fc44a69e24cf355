import { Failure, UsageError } from '../core/errors.ts';
import { listOf } from '../core/option-types.ts';
import { placed, type Setting } from '../core/options.ts';
import { writeStderr } from '../core/stderr.ts';
import { printable } from '../core/text.ts';
import { blankItem, type Item } from '../engine/item.ts';
import { StageStats } from '../engine/stats.ts';
import type { Language } from '../expr/language.ts';
import { type Policy, within } from '../policy/call.ts';
import type { OnError } from '../policy/on-error.ts';
import type { Flow, Step, StepContext } from '../steps/step.ts';
import type { Environment } from './environment.ts';
import { type CommonOptions, commonOptions, type StepSpec } from './spec.ts';
import { fillInputs, idleOptions, labelOf, languageOf, readOptions, UnknownValue } from './step-options.ts';
import { StepPolicies } from './step-policies.ts';
import { substitute } from './substitute.ts';
import { misplacedOptions } from './warnings.ts';

/** A step with everything that it needs to run. */
export interface Compiled {
  spec: StepSpec;
  label: string;
  step: Step;
  options: CommonOptions;
  environment: Environment;
  language: Language;
  onError: OnError;
  stats: StageStats;
  /** The inputs that its expressions can see. */
  constants: Environment['names']['constants'];
  guard(begins: 'at once' | 'when sent'): Promise<Policy>;
  pre: Flow | undefined;
  /** Steps inside this one. */
  compile: StepContext['compile'];
}

export async function compileStep(setting: Setting, environment: Environment): Promise<Compiled> {
  const { compilation, recipe, names } = environment;
  const spec = recipe.types.specOf(setting);
  const label = labelOf(spec);
  const stats = new StageStats(label);
  // First, so that the step can read the variables that it sets.
  const before = spec.common.get('pre');
  const pre = before && (await compileFlow(before, { ...environment, isJob: false }));
  const { constants } = names;
  const policies = new StepPolicies(spec, environment, stats);
  const context = contextOf(spec, label, policies, environment, (item) => item.claim.takesBack || onError.absorbs);
  const step = substitute(await create(spec, context, environment), spec, label, environment);
  policies.settle(step);
  const onError: OnError = await policies.onError();
  compilation.warnings.push(
    ...idleOptions(spec.definition.options, spec.own, spec.common),
    ...idleOptions(commonOptions, spec.common, environment.defaults),
    ...misplacedOptions(
      spec,
      step,
      policies.isRemote || !(compilation.hooks.remote && context.policy.node),
      context.isCheck,
    ),
  );
  const { language, guard, compile } = context;
  const { options } = policies;
  return { spec, label, step, options, environment, language, onError, stats, constants, guard, compile, pre };
}

/** What a step is made with. */
function contextOf(
  { type, place }: StepSpec,
  label: string,
  policies: StepPolicies,
  environment: Environment,
  goesOnAfter: StepContext['goesOnAfter'],
): Omit<StepContext, 'given'> & { policy: CommonOptions } {
  const { compilation, recipe, names } = environment;
  const { run, hooks } = compilation;
  const { options } = policies;
  const language = languageOf(environment, label);
  const node = hooks.remote && options.node;
  const isCheck = hooks.standInInputs !== undefined;
  const isTest = hooks.standIn !== undefined;
  return {
    run,
    language,
    type,
    place,
    goesOnAfter,
    isCheck,
    folder: recipe.folder,
    recipeFile: recipe.file,
    blank: blankItem(names.constants),
    policy: options,
    batched: Boolean(options.batchSize ?? options.batchBytes),
    isNamed: options.name !== undefined,
    isRemote: Boolean(node) || (options.node !== undefined && isCheck) || isTest,
    isOffline: isCheck || isTest,
    guard: (begins) => policies.guard(begins),
    locate(callType, perform) {
      policies.isRemote = Boolean(node);
      return (node && hooks.remote?.(node, callType)) || perform;
    },
    compile: (steps, how) =>
      compileFlow(steps, {
        ...environment,
        defaults: policies.innerDefaults(how),
        names: how?.variables ? names.inner(how.variables) : names,
        isJob: false,
      }),
    compileRecipe: async (path, inputs) =>
      (await import('./subflow.ts')).compileSubflow(fillInputs(path, environment), inputs, language, environment),
    print: (text) => print(text, compilation.usesStdout || hooks.records !== undefined),
  };
}

async function create(spec: StepSpec, context: Omit<StepContext, 'given'>, environment: Environment): Promise<Step> {
  const { definition, place } = spec;
  try {
    const [given, values] = readOptions(definition.options, spec.own, spec, environment);
    return await definition.create(values, { ...context, given });
  } catch (error) {
    const isUnknown =
      error instanceof UnknownValue || (context.isCheck && error instanceof Failure && error.message.includes('$env'));
    if (isUnknown && definition.isSource)
      return { kind: 'source', source: { read: async () => undefined }, following: [] };
    if (isUnknown) return { kind: 'call', render: () => undefined, call: async () => undefined };
    return placed(place, () => {
      throw error instanceof Failure ? new UsageError(error.message) : error;
    });
  }
}

async function print(text: string, stdoutIsTaken: boolean): Promise<void> {
  const line = `${text.replace(/\n$/, '').replace(/[^\n\t]+/g, printable)}\n`;
  if (stdoutIsTaken) return writeStderr(line);
  return (await import('../connectors/stdio/stdout.ts')).stdout().write(Buffer.from(line));
}

/** Steps as one task: inside another step, or as a whole job. */
export async function compileFlow(steps: Setting, environment: Environment): Promise<Flow> {
  const parts: { flow: Flow; segment: string }[] = [];
  const list = listOf(steps);
  for (const [position, setting] of list.entries()) {
    const compiled = await compileStep(setting, { ...environment, isTopLevel: false });
    const { step, spec, options } = compiled;
    if (step.kind === 'source')
      throw new UsageError(`${spec.type} is a source, so it can only be the first step of the recipe.`, spec.place);
    if (step.kind === 'stream' || options.batchSize || options.batchBytes) {
      const what = step.kind === 'stream' ? spec.type : 'a batch';
      throw new UsageError(
        `${what} holds records, so it must stand at the top level of a recipe with a source.`,
        spec.place,
      );
    }
    const name = options.name ?? String(position);
    const isTaken = parts.some(({ segment }) => segment === name);
    parts.push({
      flow: await (await import('./task.ts')).taskOf(compiled),
      segment: isTaken ? `${name}~${position}` : name,
    });
  }
  return {
    writes: parts.flatMap(({ flow }) => flow.writes),
    replaces: parts.some(({ flow }) => flow.replaces),
    async run(item, frame) {
      let items = [item];
      for (const { flow, segment } of parts) {
        const inner = steps.items ? within(frame, segment) : frame;
        const outputs: Item[][] = [];
        for (const [index, next] of items.entries())
          outputs.push(await flow.run(next, index === 0 ? inner : within(inner, `#${index}`)));
        items = outputs.length === 1 ? outputs[0] : outputs.flat();
      }
      return items;
    },
  };
}
