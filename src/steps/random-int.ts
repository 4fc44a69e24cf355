import { Failure } from '../core/errors.ts';
import { template } from '../core/option-types.ts';
import { smallTask } from './small-task.ts';
import { defineStep } from './step.ts';

export const randomInt = defineStep({
  summary: 'Give a random whole number.',
  options: {
    startInclusive: template({ default: 0, argument: 'N', aliases: ['min'], help: 'The lowest.' }),
    endInclusive: template({ main: true, default: 100, argument: 'N', aliases: ['max'], help: 'The highest.' }),
  },
  create({ startInclusive, endInclusive }, { language }) {
    const ends = [startInclusive, endInclusive].map((end) => language.template(end));
    return smallTask(
      (item) => ends.map((end) => Number(end.value(item))),
      async ([low, high]) => {
        if (!Number.isSafeInteger(low) || !Number.isSafeInteger(high) || low > high) {
          throw new Failure('range', `${low} to ${high} is not a range of whole numbers.`);
        }
        return String(low + Math.floor(Math.random() * (high - low + 1)));
      },
    );
  },
});
