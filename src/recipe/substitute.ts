import type { CallStep, SinkStep } from '../connectors/connector.ts';
import { stdout } from '../connectors/stdio/stdout.ts';
import { redact } from '../core/secrets.ts';
import type { Item } from '../engine/item.ts';
import { stringify } from '../json/values.ts';
import type { Step } from '../steps/step.ts';
import type { Compilation, Environment, Hooks } from './environment.ts';
import type { StepSpec } from './spec.ts';

/** In a dry run or a test, what stands in for a step that would reach outside. */
export function substitute(
  step: Step,
  spec: StepSpec,
  label: string,
  { compilation, isUnlogged: isInternal }: Environment,
): Step {
  if (step.kind === 'sink' && step.target === undefined) compilation.usesStdout = true;
  if (spec.type === 'message.ack') compilation.sendsElsewhere = true;
  if (step.kind !== 'call' && step.kind !== 'sink') return step;
  if ((step.kind === 'sink' || step.delivers) && !isInternal) compilation.sendsElsewhere = true;
  if (compilation.hooks.standIn) return tested(step, spec, compilation.hooks);
  return compilation.run.dryRun ? previewed(step, spec, label, compilation) : step;
}

/** What a test may call the step. */
function namesOf({ type, common }: StepSpec): string[] {
  return [...['name', 'label', 'as'].map((key) => common.get(key)?.value), type].filter(Boolean).map(String);
}

function tested(step: CallStep | SinkStep, spec: StepSpec, { standIn, capture }: Hooks): CallStep {
  const names = namesOf(spec);
  const call = standIn?.(names, step.kind === 'sink' || step.delivers === true || step.small === true);
  if (step.kind === 'call' && !step.delivers)
    return { ...step, call: spec.type === 'sleep' ? async () => undefined : (call ?? step.call) };
  const isStdout = step.kind === 'sink' && step.target === undefined;
  return {
    ...(step.kind === 'call' ? step : { kind: 'call', delivers: true, render: (item) => item.text }),
    async call(request, attempt) {
      await call?.(request, attempt);
      for (const record of attempt.item.members ?? [attempt.item]) capture?.(isStdout ? [] : names, record.text);
      return undefined;
    },
  };
}

function previewed(step: CallStep | SinkStep, spec: StepSpec, label: string, compilation: Compilation): Step {
  const show = async (preview: object): Promise<undefined> => {
    compilation.usesStdout = true;
    await stdout().write(Buffer.from(`${redact(stringify({ step: label, ...preview }) ?? '')}\n`));
    return undefined;
  };
  if (step.kind === 'sink') {
    const { target } = step;
    const render = (item: Item): object => ({ file: target?.(item), record: item.value });
    return target ? { kind: 'call', delivers: true, render, call: show } : step;
  }
  const isKept = !step.delivers && (spec.common.has('name') || spec.common.has('as'));
  return {
    ...step,
    async call(request, attempt) {
      const preview = step.preview?.(request);
      if (!preview) return step.call(request, attempt);
      await show(preview);
      return isKept ? JSON.stringify(`<result of ${namesOf(spec)[0]}>`) : undefined;
    },
  };
}
