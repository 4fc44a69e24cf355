import { choice, templates } from '../../core/option-types.ts';
import { readOptions } from '../../formats/options.ts';
import { defineSink, defineSource } from '../connector.ts';

export const resultOption = choice(['json', 'ndjson', 'lines', 'text'], {
  help: "How to read the command's output. By default JSON if it parses, else text.",
});

export const execSource = defineSource({
  name: 'commands',
  options: {
    exec: templates({ argument: 'CMD', help: "Read a command's output. Its failure fails the run." }),
    ...readOptions,
  },
  accepts: (_, { exec }) => exec !== undefined,
  open: async (_, options, site) =>
    (await import('./source.ts')).openCommand(options.exec as NonNullable<typeof options.exec>, options, site),
});

export const execSink = defineSink({
  name: 'commands',
  options: {
    exec: templates({ argument: 'CMD', help: 'Run a command for each record or batch. Delivered when it exits 0.' }),
  },
  accepts: (_, { exec }) => exec !== undefined,
  open: async (target, { exec = target }, site) => (await import('./step.ts')).execStep(exec, { result: 'none' }, site),
});
