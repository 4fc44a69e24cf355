import {
  mappingAt,
  type Option,
  type Options,
  parseOptions,
  type Setting,
  settingOf,
  type Values,
} from '../core/options.ts';
import type { Sample } from './samples.ts';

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
  /** Files that it reads. */
  samples?: Sample[];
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

/** A step as a recipe would have it. */
export function stepSetting(type: string, place: string, ...parts: Iterable<[string, Setting]>[]): Setting {
  return mappingAt(place, [['type', settingOf(type, place)]], ...parts);
}
