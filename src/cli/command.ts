import { UsageError } from '../core/errors.ts';
import { limitOptions } from '../core/limits.ts';
import { duration, listOf, positive, text, textOf, toggle } from '../core/option-types.ts';
import {
  type Option,
  type Options,
  optionType,
  parseOptions,
  type Setting,
  settingOf,
  type Values,
} from '../core/options.ts';
import { kebabCase } from '../core/text.ts';

export interface CommandDefinition {
  /** One word, or two for a subcommand. */
  name: string;
  /** As commander reads them: `<required> [optional...]`. */
  arguments: string;
  summary: string;
  description?: string;
  /** Its flags, under the headings of its help. */
  groups: Record<string, Options>;
  examples: string[];
  /** Returns the exit status. */
  run(invocation: Invocation): Promise<number>;
}

/** A command line, parsed. */
export class Invocation {
  constructor(
    readonly words: string[],
    /** By option name, in the order in which they were written. */
    readonly flags: [name: string, setting: Setting][],
  ) {}

  /** The flags that belong to these options. Of one that does not repeat, the last counts. */
  settings(options: Options): Map<string, Setting> {
    const settings = new Map<string, Setting>();
    for (const [name, setting] of this.flags)
      if (Object.hasOwn(options, name)) addSetting(settings, name, options[name], setting);
    return settings;
  }

  values<Declared extends Options>(options: Declared): Values<Declared> {
    return parseOptions(options, this.settings(options), { name: 'this command', place: '' });
  }
}

export function addSetting(settings: Map<string, Setting>, name: string, option: Option, setting: Setting): void {
  const items = [...(settings.get(name)?.items ?? []), setting];
  settings.set(
    name,
    option.repeats ? { value: items.map(({ value }) => value), place: setting.place, items } : setting,
  );
}

function flagOf(name: string, option: Option): string | undefined {
  return option.flag === false ? undefined : `--${option.flag ?? kebabCase(name)}`;
}

/** A heading for each connector, with the options that are not already `shown` under another. */
export function connectorGroups(
  connectors: { name: string; options: Options }[],
  shown: Options = {},
): Record<string, Options> {
  const groups = connectors.map(({ name, options }) => [
    `For ${name}`,
    Object.fromEntries(Object.entries(options).filter(([option]) => !(option in shown))),
  ]);
  return Object.fromEntries(groups.reverse());
}

export interface Flag {
  heading: string;
  name: string;
  flag: string;
  option: Option;
}

/** As help lists them. One flag may stand under several headings, with a meaning for each. */
export function flagsOf({ groups }: CommandDefinition): Flag[] {
  return Object.entries(groups).flatMap(([heading, options]) =>
    Object.entries(options).flatMap(([name, option]) => {
      const flag = flagOf(name, option);
      return flag ? { heading, name, flag, option } : [];
    }),
  );
}

export function distinctFlagsOf(definition: CommandDefinition): Flag[] {
  const flags = new Map<string, Flag>();
  for (const entry of flagsOf(definition)) if (!flags.has(entry.flag)) flags.set(entry.flag, entry);
  return [...flags.values()];
}

/** What stands for an option's value, and its help with the choices and the default. */
export function describeOption({ argument, choices, help, default: usual }: Option): {
  argument?: string;
  help: string;
} {
  const listsChoices = choices && argument && argument.length > 12;
  const sentences = [
    help,
    listsChoices && `One of: ${choices.join(' | ')}.`,
    usual !== undefined && `Default: ${usual}.`,
  ];
  return { argument: listsChoices ? 'CHOICE' : argument, help: sentences.filter(Boolean).join(' ') };
}

/** A step as a recipe would have it. */
export function stepSetting(type: string, place: string, ...parts: Iterable<[string, Setting]>[]): Setting {
  return {
    value: {},
    place,
    entries: new Map([['type', settingOf(type, place)], ...parts.flatMap((part) => [...part])]),
  };
}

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
