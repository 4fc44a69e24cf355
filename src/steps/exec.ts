import { resultOption } from '../connectors/exec/index.ts';
import { templates } from '../core/option-types.ts';
import { defineStep } from './step.ts';

export const exec = defineStep({
  summary: 'Run a command for each record, which is its stdin. Its stdout is the result.',
  aliases: ['bash'],
  options: {
    command: templates({
      main: true,
      required: true,
      argument: 'CMD',
      aliases: ['script'],
      help: 'Text runs in sh (bash under that name). A list runs without a shell.',
    }),
    result: resultOption,
  },
  create: async ({ command, result }, context) =>
    (await import('../connectors/exec/step.ts')).execStep(
      command,
      { result, shell: context.type === 'bash' ? 'bash' : undefined },
      context,
    ),
});
