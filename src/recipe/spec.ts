import { UsageError } from '../core/errors.ts';
import { nearestOrAll } from '../core/nearest.ts';
import { expression, field, steps, structure, text, textOf, toggle } from '../core/option-types.ts';
import {
  findOption,
  mainOptionOf,
  mappingAt,
  nameEntries,
  type Options,
  type Setting,
  type Values,
} from '../core/options.ts';
import { looseName } from '../core/text.ts';
import { batchOptions, policyOptions } from '../policy/options.ts';
import type { StepDefinition } from '../steps/step.ts';

export const defaultableOptions = {
  ...policyOptions,
  node: text({ argument: 'NAME', help: 'Have a worker on this task queue make the call.' }),
};

export const placementOptions = {
  label: text({ help: 'What messages and stats call the step.' }),
  name: text({ help: 'Put the result into this variable, beside the record.' }),
  as: field({ help: 'Put the result into this field instead of replacing the record.' }),
  when: expression({ help: 'Run the step only if this is true.' }),
  else: structure({ needs: ['when'], help: 'The step or value for when it is not.' }),
  lazy: toggle({
    needs: ['name'],
    help: 'Run the step only if its name is really read, and at most once for a record.',
  }),
  pre: steps({ help: 'Steps to run before.' }),
  post: steps({ help: 'Steps to run after success.' }),
  finalize: steps({ help: 'Steps to run afterwards in any case.' }),
};

/** What every step takes. */
export const commonOptions = { ...placementOptions, ...defaultableOptions, ...batchOptions };
export type CommonOptions = Values<typeof commonOptions>;

/** A step in the one form that all its spellings become. */
export interface StepSpec {
  /** As it was written, which may be an alias. */
  type: string;
  definition: StepDefinition;
  own: Map<string, Setting>;
  common: Map<string, Setting>;
  place: string;
}

/** The step types that a recipe knows. */
export class StepTypes {
  private readonly byName = new Map<string, { type: string; definition: StepDefinition }>();

  constructor(definitions: Record<string, StepDefinition>) {
    for (const [name, definition] of Object.entries(definitions)) {
      for (const type of [name, ...(definition.aliases ?? [])]) this.byName.set(looseName(type), { type, definition });
    }
  }

  /** A `fallback` or `else` is a step if it names a step type, and otherwise a value. */
  namesSteps(setting: Setting): boolean {
    if (setting.isValue) return false;
    if (setting.items)
      return setting.items.length > 0 && setting.items.every(({ entries }) => entries && this.typeKeyOf(entries));
    return setting.entries !== undefined && this.typeKeyOf(setting.entries) !== undefined;
  }

  specOf(setting: Setting): StepSpec {
    const { place } = setting;
    const isBare = typeof setting.value === 'string' && !setting.entries;
    const entries = new Map(isBare ? [['type', setting]] : setting.entries);
    const typeKey = this.typeKeyOf(entries);
    const main = typeKey === undefined ? undefined : entries.get(typeKey);
    if (typeKey === undefined || !main) throw this.unknownType(entries, place);
    const { type, definition } = this.find(typeKey === 'type' ? textOf(main) : typeKey) as NonNullable<
      ReturnType<typeof this.find>
    >;
    entries.delete(typeKey);
    const all: Options = { ...definition.options, ...commonOptions, ...definition.options };
    const given = [...(typeKey === 'type' ? [] : mainEntries(main, type, definition, all)), ...entries];
    const isKnown = ([key]: [string, Setting]): boolean =>
      !definition.rest || findOption(commonOptions, key) !== undefined || key === 'value';
    const second = [...entries].find(([key]) => !definition.rest && !findOption(all, key) && this.find(key));
    if (second)
      throw new UsageError(`"${second[0]}" is a step of its own. Start its line with "- ".`, second[1].keyPlace);
    const named = nameEntries(all, given.filter(isKnown), type);
    if (definition.rest)
      named.set(
        definition.rest,
        mappingAt(
          place,
          given.filter((entry) => !isKnown(entry)),
        ),
      );
    const part = (isOwn: boolean): Map<string, Setting> =>
      new Map([...named].filter(([name]) => name in definition.options === isOwn));
    return { type, definition, own: part(true), common: part(false), place };
  }

  private find(name: unknown): { type: string; definition: StepDefinition } | undefined {
    return typeof name === 'string' ? this.byName.get(looseName(name)) : undefined;
  }

  /** `limit` and `exec` are step types and also options, so the type is the key that owns the others. */
  private typeKeyOf(entries: Map<string, Setting>): string | undefined {
    if (this.find(entries.get('type')?.value)) return 'type';
    const keys = [...entries.keys()].filter((key) => this.find(key));
    const owns = (key: string): boolean =>
      keys.every((other) => other === key || findOption(this.find(key)?.definition.options ?? {}, other));
    return keys.find(owns) ?? keys[0];
  }

  private unknownType(entries: Map<string, Setting>, place: string): UsageError {
    const typed = entries.get('type');
    const [key, setting] = [...entries].find(([name]) => !findOption(commonOptions, name)) ?? [];
    const written = typed ? String(typed.value) : key;
    if (written === undefined) return new UsageError('expected a step here, such as "filter: total > 100".', place);
    const names = [...this.byName.values()].map(({ type }) => type);
    return new UsageError(
      `"${written}" is not a step type.${nearestOrAll(written, names)}`,
      typed?.place ?? setting?.keyPlace ?? place,
    );
  }
}

/** What follows `TYPE:` is the main option, or a mapping of options. */
function mainEntries(
  setting: Setting,
  type: string,
  { options, rest }: StepDefinition,
  all: Options,
): [string, Setting][] {
  const main = mainOptionOf(options);
  const takesMapping = main !== undefined && !rest && !('type' in options[main].schema);
  const keys = [...(setting.entries?.keys() ?? [])];
  const isOptions =
    !takesMapping ||
    (keys.some((key) => findOption(options, key) === main) && keys.every((key) => findOption(all, key)));
  if (setting.entries && isOptions) return [...setting.entries];
  if ((setting.value === null && !(takesMapping && type === 'var')) || (!main && setting.value === true)) return [];
  if (!main)
    throw new UsageError(
      `${type} takes a mapping of options: ${Object.keys(options).join(', ') || 'none'}.`,
      setting.place,
    );
  return [[main, setting]];
}
