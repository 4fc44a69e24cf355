/** Wraps a step's own work in what every step takes: hooks, when, lazy, on-error, its result's place, and fallback. */

import { type Failure, toFailure } from '../core/errors.ts';
import type { Setting } from '../core/options.ts';
import type { Item } from '../engine/item.ts';
import { LazyVariable, withLazyVariables } from '../expr/runtime.ts';
import type { Json } from '../json/values.ts';
import { wrappedFailure } from '../json/wrapped.ts';
import { type Frame, within } from '../policy/call.ts';
import type { Flow, Task } from '../steps/step.ts';
import type { Compiled } from './compile.ts';
import { withHooks } from './hooks.ts';
import { placer, wrapped } from './placement.ts';
import { type Producer, type Product, producerOf } from './produce.ts';

/** The parts from which a step's task is made, one record or a batch at a time. */
export interface TaskParts {
  produce: Producer;
  /** Runs a producer with the step's fallback and on-error, and puts its result in its place. */
  conclude(item: Item, frame: Frame, produce: Producer, onFailure?: () => void): Promise<Item[]>;
  /** Whether the step applies to a record, and what happens to one that it does not apply to. */
  applies?(item: Item): unknown;
  otherwise: Task;
}

export async function taskOf(compiled: Compiled): Promise<Flow> {
  const { options, step, environment } = compiled;
  const { produce, conclude, applies, otherwise } = await partsOf(compiled);
  let task: Task = await withHooks(
    (item, frame, onFailure?: () => void) => conclude(item, frame, produce, onFailure),
    compiled,
  );
  if (applies) task = conditional(task, applies, otherwise, compiled);
  const { name, as } = options;
  if (name !== undefined && options.lazy) task = lazily(task, name);
  if (name !== undefined) environment.names.declare(name, options.lazy);

  const own =
    step.kind === 'pure'
      ? (step.writes ?? (step.into && [step.into]))
      : step.kind === 'control'
        ? step.writes
        : undefined;
  const hasResult =
    step.kind === 'control'
      ? step.replaces === true
      : !('resultless' in step && step.resultless) && !deliversRecords(compiled) && !own;
  if (name !== undefined) return { run: task, writes: [], replaces: false };
  return { run: task, writes: as ? [as] : (own ?? []), replaces: !as && hasResult };
}

export function deliversRecords({ step }: Compiled): boolean {
  return step.kind === 'sink' || (step.kind === 'call' && step.delivers === true);
}

/** One bad record must not take its batch-mates with it. But during an outage they would all fail. */
export function isWorthSplitting(list: Item, { facts }: Failure, { onError, options, environment }: Compiled): boolean {
  const goesOn = onError.absorbs || list.claim.takesBack || options.fallback !== undefined;
  return environment.isTopLevel === true && (list.members?.length ?? 0) > 1 && goesOn && !facts.outage && !facts.fatal;
}

export async function partsOf(compiled: Compiled): Promise<TaskParts> {
  const { options, step, spec, language, onError, environment, stats } = compiled;
  const { run, hooks } = environment.compilation;
  const produce = await producerOf(compiled);
  const fallback = options.fallback && (await stepsOrValue(options.fallback, compiled));
  const alternative = options.else && (await stepsOrValue(options.else, compiled));
  const condition = options.when && language.expression(options.when);
  const place = placer(compiled);
  const delivers = deliversRecords(compiled);
  const isWrapped =
    onError.mode === 'wrap' && !delivers && (spec.common.has('onError') || (step.kind === 'call' && !step.small));
  const journal = step.kind === 'call' && !environment.isUnlogged ? hooks.journal : undefined;
  const hasLazy = environment.names.lazy.size > 0;

  const attempt = (item: Item, frame: Frame, work: Producer): Promise<Product> => {
    if (!journal) return hasLazy ? withLazyVariables(() => work(item, frame)) : work(item, frame);
    return journal.once(
      frame,
      onError.absorbs || Boolean(fallback),
      () => withLazyVariables(() => work(item, frame)) as Promise<Json | undefined>,
    );
  };

  const recover = async (item: Item, failure: Failure): Promise<Item[]> => {
    // A list gets another chance, in halves.
    if (isWorthSplitting(item, failure, compiled)) throw failure;
    if (failure.code !== 'cancelled') stats.failed++;
    await onError.absorb(item, failure);
    if (onError.mode === 'wrap' && !delivers) return place(item, wrappedFailure(failure));
    const hasPlace = (options.name ?? options.as ?? (step.kind === 'pure' ? step.into : undefined)) !== undefined;
    if (onError.mode === 'log' && hasPlace) return place(item, 'null');
    const goesOn = onError.mode === 'log' && step.kind === 'call' && step.resultless;
    // A job has no next record, so it goes on with the next step.
    return goesOn || environment.isJob ? place(item, options.name === undefined ? undefined : 'null') : [];
  };

  const conclude: TaskParts['conclude'] = async (item, frame, work, onFailure) => {
    try {
      let product: Product;
      try {
        product = await attempt(item, frame, work);
      } catch (error) {
        if (!fallback || toFailure(error).facts.fatal) throw error;
        run.counters.fallbacks++;
        product = await fallback(item, within(frame, 'fallback'));
      }
      if (delivers) return [item.with({ sent: true })];
      return place(item, isWrapped ? wrapped(item, product) : product);
    } catch (error) {
      onFailure?.();
      return recover(item, toFailure(error));
    }
  };

  return {
    produce,
    conclude,
    applies: condition && ((item) => condition.evaluate(item)),
    async otherwise(item, frame) {
      try {
        return place(item, await alternative?.(item, within(frame, 'else')));
      } catch (error) {
        return recover(item, toFailure(error));
      }
    },
  };
}

function conditional(
  task: Task,
  applies: (item: Item) => unknown,
  otherwise: Task,
  { onError, stats }: Compiled,
): Task {
  return async (item, frame) => {
    let holds: unknown;
    try {
      holds = await withLazyVariables(() => applies(item));
    } catch (error) {
      stats.failed++;
      await onError.absorb(item, toFailure(error));
      return [];
    }
    return holds ? task(item, frame) : otherwise(item, frame);
  };
}

function lazily(task: Task, name: string): Task {
  return async (item, frame) => [
    item.seeing({ [name]: new LazyVariable(async () => (await task(item, frame))[0]?.scope[name]) }),
  ];
}

/** A `fallback` or an `else`. Its steps give their last result. */
async function stepsOrValue(setting: Setting, { environment, language, compile }: Compiled): Promise<Producer> {
  if (!environment.recipe.types.namesSteps(setting)) {
    const fill = language.structure(setting);
    return (item) => withLazyVariables(() => fill(item));
  }
  const flow = await compile(setting, { variables: [], isFallback: true });
  return async (item, frame) => {
    const start = item.withoutResult();
    const [output] = await flow.run(start, frame);
    return output ? output.result : [];
  };
}
