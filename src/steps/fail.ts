import { Failure } from '../core/errors.ts';
import { template } from '../core/option-types.ts';
import { smallTask } from './small-task.ts';
import { defineStep } from './step.ts';

export const fail = defineStep({
  summary: 'Fail the record, or the job.',
  options: { message: template({ main: true, default: 'failed', aliases: ['text'], help: 'The cause.' }) },
  create({ message }, { language }) {
    const cause = language.template(message);
    const task = smallTask(
      (item) => cause.fill(item),
      (text) => Promise.reject(new Failure('fail', text, { transient: true })),
    );
    return { ...task, resultless: true };
  },
});
