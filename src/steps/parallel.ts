import { listOf, steps } from '../core/option-types.ts';
import type { Setting } from '../core/options.ts';
import type { Item } from '../engine/item.ts';
import { fieldReader, fieldSetter } from '../fuse/fusion.ts';
import { arrayOf } from '../json/text.ts';
import type { Json } from '../json/values.ts';
import { within } from '../policy/call.ts';
import { runAll } from './run-all.ts';
import { type ControlStep, defineStep, type Flow, type StepContext } from './step.ts';

const RESULT = 'Their variables and "as" fields are all kept. The result is the list of their results.';

export const parallel = defineStep({
  summary: `Run steps at the same time, each on the same record. ${RESULT}`,
  holdsSteps: 'at once',
  options: { tasks: steps({ main: true, required: true, aliases: ['steps'], help: 'The steps.' }) },
  create: ({ tasks }, context) => sideBySide(tasks, context),
});

export const fork = defineStep({
  summary: `Run lists of steps at the same time, each on the same record. ${RESULT}`,
  holdsSteps: 'at once',
  options: { branches: steps({ main: true, required: true, help: 'A list of lists of steps.' }) },
  create: ({ branches }, context) => sideBySide(branches, context),
});

async function sideBySide(branches: Setting, { compile, policy }: StepContext): Promise<ControlStep> {
  const flows: Flow[] = [];
  for (const branch of listOf(branches)) flows.push(await compile(branch));
  const replaces = flows.some((flow) => flow.replaces);
  const copiers = flows.map(({ writes }) =>
    writes.map((path) => ({ read: fieldReader(path), write: fieldSetter(path) })),
  );

  const copyFields = (item: Item, merged: Item, output: Item, branch: number): Json => {
    if (merged.text === item.text && !flows[branch].replaces) return output.text;
    return copiers[branch].reduce((record, { read, write }) => {
      const json = read(output);
      return json === read(item) ? record : record.with({ text: write(record, json) });
    }, merged).text;
  };
  const merge = (item: Item, outputs: Item[][], isReplaced: boolean): Item =>
    outputs.reduce((merged, [output], index) => {
      if (!output) return merged;
      const named = Object.entries(output.scope).filter(([name, value]) => value !== item.scope[name]);
      const scope = named.length > 0 ? { ...merged.scope, ...Object.fromEntries(named) } : merged.scope;
      const text = isReplaced || output.text === item.text ? merged.text : copyFields(item, merged, output, index);
      return merged.with({ text, scope, sent: merged.sent || output.sent });
    }, item);

  return {
    kind: 'control',
    replaces,
    writes: flows.flatMap((flow) => flow.writes),
    async run(item, frame) {
      const start = item.withoutResult();
      const outputs = await runAll(flows.length, policy.concurrency ?? flows.length, frame, (index, inner) =>
        flows[index].run(start, within(inner, index)),
      );
      const result = arrayOf(outputs.map(([output]) => output?.result));
      const isReplaced = outputs.some(([output], index) => flows[index].replaces && output?.result !== undefined);
      const merged = merge(item, outputs, isReplaced);
      return [merged.with({ text: isReplaced ? result : merged.text, result })];
    },
  };
}
