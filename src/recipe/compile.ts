import { Failure, UsageError } from '../core/errors.ts';
import { listOf } from '../core/option-types.ts';
import { placed, type Setting } from '../core/options.ts';
import { writeStderr } from '../core/stderr.ts';
import { printable } from '../core/text.ts';
import { blankItem, type Item } from '../engine/item.ts';
import { StageStats } from '../engine/stats.ts';
import type { Language } from '../expr/language.ts';
import { type Policy, within } from '../policy/call.ts';
import { guard } from '../policy/guard.ts';
import { OnError } from '../policy/on-error.ts';
import { Slots } from '../policy/slots.ts';
import type { Flow, Step, StepContext } from '../steps/step.ts';
import { deadLetterSender } from './dead-letter.ts';
import { type Environment, sharedBy } from './environment.ts';
import { type CommonOptions, commonOptions, type StepSpec } from './spec.ts';
import { fillInputs, idleOptions, labelOf, languageOf, readOptions, UnknownValue } from './step-options.ts';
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

const FAILURE_OPTIONS = ['onError', 'maxErrors', 'deadLetter'];

/** The defaults that apply. The kind of a step is known only once it is made, so this is asked before and after. */
function inherited(
  { definition, type }: StepSpec,
  step: Step | undefined,
  { defaults }: Environment,
): Map<string, Setting> {
  const applies = (name: string): boolean => {
    if (FAILURE_OPTIONS.includes(name)) return true;
    if (definition.isSource) return name !== 'fallback' && name !== 'node';
    if (!step) return !definition.holdsSteps && !(name === 'node' && type === 'sleep');
    if (step.kind !== 'call') return false;
    if (step.small) return name === 'concurrency' || name === 'unordered';
    return !step.delivers || !(name === 'fallback' || name.startsWith('cache'));
  };
  return new Map([...defaults].filter(([name]) => applies(name)));
}

export async function compileStep(setting: Setting, environment: Environment): Promise<Compiled> {
  const { compilation, recipe, names } = environment;
  const { run, hooks } = compilation;
  const spec = recipe.types.specOf(setting);
  const label = labelOf(spec);
  const stats = new StageStats(label);
  // First, so that the step can read the variables that it sets.
  const before = spec.common.get('pre');
  const pre = before && (await compileFlow(before, { ...environment, isJob: false }));
  const language = languageOf(environment, label);
  const { constants } = names;
  const settingsFor = (step?: Step): Map<string, Setting> =>
    new Map([...inherited(spec, step, environment), ...spec.common]);
  let settings = settingsFor();
  let [, options] = readOptions(commonOptions, settings, spec, environment);
  let step: Step | undefined;
  let isRemote = false;

  const shared = <T>(name: string, make: () => T): T | undefined => {
    const given = settings.get(name);
    return given && sharedBy(compilation, given, make);
  };
  const guarded: Compiled['guard'] = (begins) => {
    const isLeaf = step?.kind !== 'control';
    const own = isLeaf && (options.concurrency ?? (options.priority && !compilation.slots ? 1 : undefined));
    const all =
      isLeaf && !(step?.kind === 'call' && step.small && spec.type !== 'sleep') ? compilation.slots : undefined;
    const slots = [own ? new Slots(own, run.counters) : undefined, all].filter((limit) => limit !== undefined);
    const permits = shared('throttle', () => new Slots(options.throttle?.count ?? 0, run.counters));
    // A test has no use for real waits.
    const policies = hooks.standIn ? { ...options, delay: 0, throttle: undefined } : options;
    return guard({
      run,
      options: policies,
      folder: recipe.folder,
      kind: isLeaf ? spec.type : label,
      waits: stats,
      slots,
      permits,
      begins: isRemote ? 'on a worker' : begins,
    });
  };
  const compile: StepContext['compile'] = (steps, { variables, inheritsSkipping, isFallback } = {}) => {
    const skipping =
      inheritsSkipping && ['skip', 'log'].includes(options.onError)
        ? [...spec.common].filter(([name]) => FAILURE_OPTIONS.includes(name))
        : [];
    // A fallback's failure is its owner's to deal with.
    const passedOn = [...environment.defaults].filter(
      ([name]) => !isFallback || !(name === 'fallback' || FAILURE_OPTIONS.includes(name)),
    );
    const defaults = new Map([...passedOn, ...skipping]);
    return compileFlow(steps, {
      ...environment,
      defaults,
      names: variables ? names.inner(variables) : names,
      isJob: false,
    });
  };
  const node = hooks.remote && options.node;
  const context: Omit<StepContext, 'given'> = {
    run,
    language,
    compile,
    type: spec.type,
    place: spec.place,
    folder: recipe.folder,
    recipeFile: recipe.file,
    blank: blankItem(constants),
    policy: options,
    batched: Boolean(options.batchSize ?? options.batchBytes),
    isNamed: options.name !== undefined,
    isCheck: hooks.standInInputs !== undefined,
    isRemote:
      Boolean(node) || (options.node !== undefined && hooks.standInInputs !== undefined) || hooks.standIn !== undefined,
    isOffline: hooks.standInInputs !== undefined || hooks.standIn !== undefined,
    guard: guarded,
    goesOnAfter: (item: Item) => item.claim.takesBack || onError.absorbs,
    locate(type, perform) {
      isRemote = Boolean(node);
      return (node && hooks.remote?.(node, type)) || perform;
    },
    compileRecipe: async (path, inputs) =>
      (await import('./subflow.ts')).compileSubflow(fillInputs(path, environment), inputs, language, environment),
    print: (text) => print(text, compilation.usesStdout || hooks.records !== undefined),
  };

  step = substitute(await create(spec, context, environment), spec, label, environment);
  settings = settingsFor(step);
  [, options] = readOptions(commonOptions, settings, spec, environment);
  const deadLetter = await shared('deadLetter', () => deadLetterSender(options.deadLetter as Setting, environment));
  const onError: OnError = new OnError(
    options,
    label,
    run.counters,
    shared('maxErrors', () => ({ errors: 0 })) ?? { errors: 0 },
    deadLetter,
  );
  compilation.warnings.push(
    ...idleOptions(spec.definition.options, spec.own, spec.common),
    ...idleOptions(commonOptions, spec.common, environment.defaults),
    ...misplacedOptions(spec, step, isRemote || !node),
  );
  return { spec, label, step, options, environment, language, onError, stats, constants, guard: guarded, compile, pre };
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
