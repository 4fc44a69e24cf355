import type { Performer } from '../connectors/connector.ts';
import { milliseconds, template } from '../core/option-types.ts';
import { pause } from '../core/wait.ts';
import { smallTask } from './small-task.ts';
import { defineStep } from './step.ts';

const { parse: parseWait } = milliseconds({ required: true, help: '' });

export const performSleep: Performer<{ millis: number }> = async ({ millis }, { halt }) =>
  void (await pause(millis, halt));

export const sleep = defineStep({
  summary: 'Wait.',
  options: {
    millis: template({
      main: true,
      required: true,
      argument: 'D',
      aliases: ['duration'],
      help: 'A duration, or milliseconds.',
    }),
  },
  create({ millis }, { language, locate }) {
    const wait = language.template(millis);
    if (wait.holes.length === 0) parseWait(millis);
    const task = smallTask(
      (item) => ({ millis: parseWait({ ...millis, value: wait.fill(item) }) }),
      locate('sleep', performSleep),
    );
    return { ...task, resultless: true };
  },
});
