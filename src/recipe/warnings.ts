import { UsageError } from '../core/errors.ts';
import { batchOptions, policyOptions } from '../policy/options.ts';
import type { Step } from '../steps/step.ts';
import type { StepSpec } from './spec.ts';

export const FAILURE_OPTIONS = ['onError', 'maxErrors', 'deadLetter'];
const FOR_CALLS = [...Object.keys(policyOptions), ...Object.keys(batchOptions), 'node'].filter(
  (name) => !FAILURE_OPTIONS.includes(name),
);
const FOR_TASKS = ['name', 'as', 'else', 'lazy', 'pre', 'post', 'finalize'];

/** Warns of options that this kind of step ignores, and refuses those that it would get wrong. */
export function misplacedOptions(
  { type, own, common }: StepSpec,
  step: Step,
  nodeIsUsed: boolean,
  isCheck: boolean,
): string[] {
  const placeOf = (name: string): string | undefined => common.get(name)?.keyPlace ?? common.get(name)?.place;
  const refuse = (names: string[], reason: string): void => {
    const name = names.find((option) => common.has(option));
    if (name) throw new UsageError(`"${name}" cannot be used on ${type}, ${reason}.`, placeOf(name));
  };
  if (step.kind === 'source') refuse([...FOR_TASKS, 'when'], 'which is the source');
  if (step.kind === 'stream') refuse(FOR_TASKS, 'which holds records and has no result for each');
  if (step.kind === 'pure' && (step.resultless || step.writes)) refuse(['as', 'name'], 'which has no result');
  if (step.kind === 'pure' && step.into) refuse(['as'], 'which names its own field');
  if (common.has('name')) refuse(['as'], 'together with "name"');

  if (step.kind === 'source' && own.has('state')) refuse(['cache'], 'together with "state"');

  // A check cannot tell whether a target that an input starts is a file or a URL.
  if (isCheck && step.kind === 'sink' && String(own.get('target')?.value).startsWith('${')) return [];
  const ignored = {
    call: nodeIsUsed ? [] : ['node'],
    control: ['node'],
    source: ['node', 'concurrency', ...Object.keys(batchOptions)],
    pure: FOR_CALLS.filter((name) => name !== 'fallback'),
    stream: FOR_CALLS,
    sink: FOR_CALLS,
  }[step.kind];
  return ignored
    .filter((name) => common.has(name))
    .map((name) => `${placeOf(name)}: "${name}" has no effect on this ${type}.`);
}
