import { structure } from '../core/option-types.ts';
import { parse, textOfValue } from '../json/values.ts';
import { smallTask } from './small-task.ts';
import { defineStep } from './step.ts';

export const print = defineStep({
  summary: 'Write a line for people: to stdout when no records go there, else to stderr.',
  options: {
    text: structure({
      main: true,
      default: '${$}',
      argument: 'TEMPLATE',
      aliases: ['message'],
      help: 'What to write.',
    }),
  },
  create({ text }, context) {
    const fill = context.language.structure(text);
    const task = smallTask(fill, async (json) => void (await context.print(textOfValue(parse(json)))));
    return { ...task, resultless: true };
  },
});
