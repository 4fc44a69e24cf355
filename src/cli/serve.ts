import { Cancel } from '../core/cancel.ts';
import { limitOptions } from '../core/limits.ts';
import type { CommandDefinition } from './command.ts';
import { inputOption, metricsOption, stopOptions } from './shared-options.ts';
import { watchForStop } from './signals.ts';

const options = { input: inputOption, metrics: metricsOption, ...stopOptions };

export const serveCommand: CommandDefinition = {
  name: 'serve',
  arguments: '<DIR>',
  summary: 'Keep every listening recipe in a folder running.',
  description:
    'Saving a file starts or restarts it, and deleting it stops it. A broken edit is reported, and the earlier version goes on.',
  groups: { Running: options, Limits: limitOptions },
  examples: ['pipeline serve ./sales --metrics 9464'],
  async run(invocation) {
    const { input: inputs = new Map(), metrics, ...stopping } = invocation.values(options);
    const [stop, abort] = [new Cancel(), new Cancel()];
    const stopped = watchForStop(stopping, stop, abort);
    const server = new (await import('../jobs/serve.ts')).Server(
      { folder: invocation.words[0], inputs, grace: stopping.grace },
      stop,
      abort,
    );
    if (metrics) await (await import('../observe/metrics.ts')).serveMetrics(metrics, () => server.runs);
    await server.serve();
    return stopped.status ?? 0;
  },
};
