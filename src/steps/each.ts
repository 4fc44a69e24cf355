import { Failure } from '../core/errors.ts';
import { steps, structure, text } from '../core/option-types.ts';
import { arrayOf } from '../json/text.ts';
import { kindOf, parse } from '../json/values.ts';
import { within } from '../policy/call.ts';
import { runAll } from './run-all.ts';
import { defineStep } from './step.ts';

export const each = defineStep({
  summary: 'Run steps for each element of a list, "concurrency" at a time. The result is their results, in order.',
  holdsSteps: 'at once',
  options: {
    list: structure({ main: true, required: true, help: 'The list, or an expression that gives it.' }),
    iteratee: steps({ required: true, aliases: ['tasks', 'steps'], help: 'A step, or a list of steps.' }),
    itemVar: text({ default: 'item', argument: 'NAME', help: 'The variable that holds the element.' }),
    itemIndex: text({ default: 'itemIndex', argument: 'NAME', help: 'The variable that holds its position, from 0.' }),
  },
  async create({ list, iteratee, itemVar, itemIndex }, { language, compile, policy, run }) {
    const expression = typeof list.value === 'string' ? language.expression(list) : undefined;
    const fill = expression ? undefined : language.structure(list);
    const flow = await compile(iteratee, { variables: [itemVar, itemIndex], inheritsSkipping: true });
    const replaces = flow.replaces || flow.writes.length > 0;
    return {
      kind: 'control',
      replaces,
      async run(item, frame) {
        const value = fill ? parse(fill(item)) : expression?.evaluate(item);
        // A dry run knows the results of the calls that it left out only by name.
        const elements = run.dryRun && typeof value === 'string' ? [value] : value;
        if (!Array.isArray(elements))
          throw new Failure(
            'expression',
            `each needs a list, but ${expression?.source ?? 'this'} is ${kindOf(value)}.`,
          );
        let { sent } = item;
        const results = await runAll(elements.length, policy.concurrency ?? 1, frame, async (index, inner) => {
          const start = item.seeing({ [itemVar]: elements[index], [itemIndex]: index }).withoutResult();
          const outputs = await flow.run(start, within(inner, `${index}/iteratee`));
          sent ||= outputs.some((output) => output.sent);
          return outputs.map((output) => output.result);
        });
        const result = arrayOf(results.flat());
        return [item.with({ text: replaces ? result : item.text, result, sent })];
      },
    };
  },
});
