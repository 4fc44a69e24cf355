import type { CallStep } from '../connectors/connector.ts';
import { stdout } from '../connectors/stdio/stdout.ts';
import { redact } from '../core/secrets.ts';
import type { Item } from '../engine/item.ts';
import { type Json, stringify } from '../json/values.ts';
import type { Step } from '../steps/step.ts';
import type { Environment } from './environment.ts';
import type { StepSpec } from './spec.ts';

/** In a dry run or a test, what stands in for a step that would reach outside. */
export function substitute(
  step: Step,
  { type, common }: StepSpec,
  label: string,
  { compilation, isUnlogged: isInternal }: Environment,
): Step {
  const { hooks, run } = compilation;
  if (step.kind === 'sink' && step.target === undefined) compilation.usesStdout = true;
  if (type === 'message.ack') compilation.sendsElsewhere = true;
  if (step.kind !== 'call' && step.kind !== 'sink') return step;
  if ((step.kind === 'sink' || step.delivers) && !isInternal) compilation.sendsElsewhere = true;
  const names = [common.get('name')?.value, common.get('label')?.value, common.get('as')?.value, type]
    .filter(Boolean)
    .map(String);
  const delivery = (act: (record: Json) => Promise<void> | void): CallStep<Json> => ({
    kind: 'call',
    delivers: true,
    render: (item) => item.text,
    call: async (record) => void (await act(record)),
  });
  if (hooks.standIn) {
    const delivers = step.kind === 'sink' || step.delivers === true;
    const call = hooks.standIn(names, delivers || step.small === true);
    if (step.kind === 'sink')
      return delivery((record) => hooks.capture?.(step.target === undefined ? [] : names, record));
    if (!delivers)
      return type === 'sleep' ? { ...step, call: async () => undefined } : { ...step, call: call ?? step.call };
    return {
      ...step,
      async call(request, attempt) {
        await call?.(request, attempt);
        for (const record of attempt.item.members ?? [attempt.item]) hooks.capture?.(names, record.text);
        return undefined;
      },
    };
  }
  if (!run.dryRun) return step;
  const show = (preview: object): Promise<void> => {
    compilation.usesStdout = true;
    return stdout().write(Buffer.from(`${redact(stringify({ step: label, ...preview }) ?? '')}\n`));
  };
  if (step.kind === 'sink') {
    const { target } = step;
    const render = (item: Item): object => ({ file: target?.(item), record: item.value });
    return target
      ? { kind: 'call', delivers: true, render, call: async (preview: object) => void (await show(preview)) }
      : step;
  }
  const placeholder = common.has('name') || common.has('as') ? JSON.stringify(`<result of ${names[0]}>`) : undefined;
  return {
    ...step,
    async call(request, attempt) {
      const preview = step.preview?.(request);
      if (!preview) return step.call(request, attempt);
      await show(preview);
      return step.delivers ? undefined : placeholder;
    },
  };
}
