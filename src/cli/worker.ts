import { urlOption } from '../connectors/amqp/index.ts';
import { cacertOption } from '../connectors/authorities.ts';
import { Cancel } from '../core/cancel.ts';
import { UsageError } from '../core/errors.ts';
import { limitOptions } from '../core/limits.ts';
import { positive } from '../core/option-types.ts';
import { splitList } from '../core/path.ts';
import type { CommandDefinition } from './command.ts';
import { repeated, stopOptions } from './shared-options.ts';
import { watchForStop } from './signals.ts';

const options = {
  node: repeated({ argument: 'NAME', help: 'A task queue to work on. May be repeated.' }),
  allow: repeated({ argument: 'TYPES', help: 'The built-in types that it may run: exec, http, module, sleep.' }),
  handler: repeated({ argument: 'NAME=FILE', help: 'A handler that it may run. May be repeated.' }),
  concurrency: positive({ default: 1, help: 'Tasks at once.' }),
  url: urlOption,
  cacert: cacertOption,
};

export const workerCommand: CommandDefinition = {
  name: 'worker',
  arguments: '',
  summary: 'Run the calls that recipes send to a node.',
  description:
    'Whoever can publish to its queues can run the allowed types on this machine. On SIGINT or SIGTERM it finishes the tasks that it has started.',
  groups: { Work: options, Running: stopOptions, Limits: limitOptions },
  examples: [
    'pipeline worker --node video --allow exec --concurrency 4',
    'pipeline worker --node images --handler resize=./resize.js',
  ],
  async run(invocation) {
    const { node = [], allow = [], handler = [], ...settings } = invocation.values(options);
    if (node.length === 0) throw new UsageError('name a task queue with --node NAME.');
    const performers = await (await import('../jobs/performers.ts')).loadPerformers(allow.flatMap(splitList), handler);
    const [stop, abort] = [new Cancel(), new Cancel()];
    const stopped = watchForStop(invocation.values(stopOptions), stop, abort);
    await new (await import('../jobs/worker.ts')).Worker(
      { ...settings, nodes: node.flatMap(splitList), performers },
      stop,
      abort,
    ).work();
    return stopped.status ?? 0;
  },
};
