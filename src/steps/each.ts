import { Failure } from '../core/errors.ts';
import { steps, structure, text } from '../core/option-types.ts';
import type { Setting } from '../core/options.ts';
import { mappingAt } from '../core/options.ts';
import { redact } from '../core/secrets.ts';
import { excerpt } from '../core/text.ts';
import type { Item, Origin } from '../engine/item.ts';
import { arrayOf } from '../json/text.ts';
import { kindOf, parse, stringify, textOfValue } from '../json/values.ts';
import { type Frame, within } from '../policy/call.ts';
import { runAll } from './run-all.ts';
import { defineStep, type StepContext } from './step.ts';
import { isVolatile } from './volatile.ts';

const LONGEST_SHOWN = 200;

export const each = defineStep({
  summary: 'Run steps for each element of a list, "concurrency" at a time. The result is their results, in order.',
  holdsSteps: 'at once',
  options: {
    list: structure({ main: true, required: true, help: 'The list, or an expression that gives it.' }),
    iteratee: steps({ required: true, aliases: ['tasks', 'steps'], help: 'A step, or a list of steps.' }),
    itemVar: text({ default: 'item', argument: 'NAME', help: 'The variable that holds the element.' }),
    itemIndex: text({ default: 'itemIndex', argument: 'NAME', help: 'The variable that holds its position, from 0.' }),
  },
  async create({ list, iteratee, itemVar, itemIndex }, context) {
    const { compile, policy, run } = context;
    const listFor = await listReader(list, context);
    const flow = await compile(iteratee, { variables: [itemVar, itemIndex], inheritsSkipping: true });
    const replaces = flow.replaces || flow.writes.length > 0;
    return {
      kind: 'control',
      replaces,
      async run(item, frame) {
        const value = await listFor(item, frame);
        // A dry run knows the results of the calls that it left out only by name.
        const elements = run.dryRun && typeof value === 'string' ? [value] : value;
        if (!Array.isArray(elements))
          throw new Failure('expression', `each needs a list, but ${textOfValue(list.value)} is ${kindOf(value)}.`);
        let { sent } = item;
        const results = await runAll(elements.length, policy.concurrency ?? 1, frame, async (index, inner) => {
          const scope: Record<string, unknown> = { ...item.scope };
          scope[itemVar] = elements[index];
          scope[itemIndex] = index;
          const start = item.within(new ElementOrigin(item, itemVar, elements[index]), scope);
          const outputs = await flow.run(start, within(inner, `${index}/iteratee`));
          sent ||= outputs.some((output) => output.sent);
          return outputs.map((output) => output.result);
        });
        const all = results.flat();
        const result = arrayOf(all);
        const gaveNothing = all.length > 0 && all.every((one) => one === undefined);
        return [item.with({ text: replaces && !gaveNothing ? result : item.text, result, sent })];
      },
    };
  },
});

async function listReader(
  list: Setting,
  { language, compile }: StepContext,
): Promise<(item: Item, frame: Frame) => unknown> {
  const { value, place } = list;
  if (isVolatile(list)) {
    // As a step it is journalled, so that a resumed job's results still belong to their elements.
    const template = typeof value === 'string' && !value.startsWith('${') ? { value: `\${${value}}`, place } : list;
    const flow = await compile(mappingAt(place, [['var', template]]), { variables: [], isFallback: true });
    return async (item, frame) => (await flow.run(item, within(frame, 'list')))[0].value;
  }
  if (typeof value === 'string') {
    const expression = language.expression(list);
    return (item) => expression.evaluate(item);
  }
  const fill = language.structure(list);
  return (item) => parse(fill(item));
}

/** So that messages and dead letters say which element failed. */
class ElementOrigin implements Origin {
  constructor(
    private readonly item: Item,
    private readonly variable: string,
    private readonly element: unknown,
  ) {}

  get meta(): object {
    return this.item.meta;
  }

  get name(): string {
    const own = `${this.variable} ${excerpt(redact(stringify(this.element) ?? 'null'), LONGEST_SHOWN)}`;
    return this.item.place ? `${this.item.place}, ${own}` : own;
  }
}
