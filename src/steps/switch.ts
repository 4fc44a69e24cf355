import { UsageError } from '../core/errors.ts';
import { expression, listOf, steps, structure } from '../core/option-types.ts';
import { parseMapping, type Setting } from '../core/options.ts';
import { textOfValue } from '../json/values.ts';
import { within } from '../policy/call.ts';
import { defineStep, type Flow } from './step.ts';

const caseOptions = {
  key: structure({ required: true, help: 'The value, or a list of values.' }),
  tasks: steps({ required: true, aliases: ['steps', 'pipeline'], help: 'The steps.' }),
};

export const switchStep = defineStep({
  summary: 'Run the steps of the case whose key equals a value. Without one, the record goes on as it is.',
  holdsSteps: 'in turn',
  options: {
    expression: expression({ main: true, required: true, help: 'The value.' }),
    cases: structure({ required: true, help: 'A list of {key, tasks}, or a mapping from key to steps.' }),
    default: steps({ help: 'The steps for any other value.' }),
  },
  async create(options, { language, compile, blank }) {
    const subject = language.expression(options.expression);
    const { entries, place } = options.cases;
    const cases = entries
      ? [...entries].map(([value, tasks]) => ({ key: { value, place } as Setting, tasks }))
      : listOf(options.cases).map((setting) => parseMapping(caseOptions, setting, 'a case'));
    const flows: Flow[] = [];
    const positions = new Map<string, number>();
    for (const { key, tasks } of cases) {
      const position = flows.push(await compile(tasks)) - 1;
      const keys = listOf(key).map((one) => (one.value === null ? 'null' : language.template(one).fill(blank)));
      for (const text of keys) {
        if (positions.has(text)) throw new UsageError(`the key "${text}" is there twice.`, key.place);
        positions.set(text, position);
      }
    }
    if (options.default) flows.push(await compile(options.default));
    return {
      kind: 'control',
      replaces: flows.some((flow) => flow.replaces),
      writes: flows.flatMap((flow) => flow.writes),
      async run(item, frame) {
        const position = positions.get(textOfValue(subject.evaluate(item) ?? null)) ?? cases.length;
        const start = item.withoutResult();
        return flows[position]?.run(start, within(frame, position)) ?? [start];
      },
    };
  },
});
