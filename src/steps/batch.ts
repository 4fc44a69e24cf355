import { duration, positive, size } from '../core/option-types.ts';
import { batching } from '../engine/batching.ts';
import { defineStep } from './step.ts';

export const batch = defineStep({
  summary: 'Gather records into lists.',
  options: {
    size: positive({ main: true, aliases: ['batchSize', 'count'], help: 'Most records in a list.' }),
    bytes: size({ aliases: ['batchBytes'], help: 'Close a list before it passes this size.' }),
    wait: duration({ default: '1s', aliases: ['batchWait'], help: 'Close a list this long after its first record.' }),
  },
  create: (limits, { run }) => ({
    kind: 'stream',
    demand: { records: 2 * (limits.size ?? 2 ** 40) },
    open: (outlet) => batching(limits, outlet, run.scope, { push: (lists) => outlet.emit(lists) }),
  }),
});
