import { UsageError } from '../core/errors.ts';
import { limitOptions } from '../core/limits.ts';
import { duration, listOf, positive, text, textOf, toggle } from '../core/option-types.ts';
import { optionType } from '../core/options.ts';
export const repeated = optionType<string[]>({
  argument: 'TEXT',
  schema: {},
  repeats: true,
  parse: (setting) => listOf(setting).map(textOf),
});

export const inputOption = optionType<Map<string, string>>({
  argument: 'NAME=VALUE',
  schema: {},
  repeats: true,
  parse(setting) {
    const pairs = listOf(setting).map((part): [string, string] => {
      const [, name, value] = /^([^=]+)=(.*)$/s.exec(textOf(part)) ?? [];
      if (!name) throw new UsageError('write it as NAME=VALUE.');
      return [name, value];
    });
    return new Map(pairs);
  },
})({ short: 'i', help: "A value for one of the recipe's inputs. May be repeated." });

export const stopOptions = {
  deadline: duration({ help: 'End the run after this long, with exit status 124.' }),
  grace: duration({ default: '30s', help: 'Time for work in flight to finish after SIGINT or SIGTERM.' }),
};

export const metricsOption = positive({
  argument: 'PORT',
  help: 'Serve /metrics on loopback, as JSON and as Prometheus text.',
});

export const watchOptions = {
  stats: toggle({ help: 'End with a table of the stages, and name the bottleneck.' }),
  statsFile: text({ argument: 'FILE', help: 'Write those figures as JSON.' }),
  metrics: metricsOption,
  quiet: toggle({ short: 'q', help: 'Show no progress line on a terminal.' }),
  requireLink: toggle({
    help: 'Refuse to count a record as delivered because some other program has read it from stdout.',
  }),
};

export const dryRunOption = toggle({ help: 'Show what would be sent. Send, ack and advance nothing.' });

/** What every command that moves records takes. */
export const RUNNING_GROUPS = { Running: { ...stopOptions, ...watchOptions }, Limits: limitOptions };
