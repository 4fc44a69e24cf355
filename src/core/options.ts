import { UsageError } from './errors.ts';
import { nearestOrAll } from './nearest.ts';
import { looseName } from './text.ts';

/** What a user wrote for an option, as a flag or in a recipe, and where. */
export interface Setting {
  value: unknown;
  place: string;
  /** Where its key stands. */
  keyPlace?: string;
  entries?: Map<string, Setting>;
  items?: Setting[];
  /** The text of a YAML `{…}` or `[…]`, which an expression reads as JavaScript. */
  flowText?: string;
  quoted?: boolean;
  /** It is a value, even if it looks like a step. */
  isValue?: boolean;
}

export interface OptionDetails {
  help: string;
  /** Stands for the value in help. A switch has none. */
  argument?: string;
  default?: string | number | boolean;
  required?: true;
  /** The option that `TYPE: value` sets. */
  main?: true;
  short?: string;
  /** The flag, where it is not the option's own name. `false` for none. */
  flag?: string | false;
  aliases?: string[];
  /** It has no effect without one of these. */
  needs?: string[];
}

/** One declaration gives the type, the flag, the recipe key, help, the man page, completions and the schema. */
export interface Option<Value = unknown> extends OptionDetails {
  parse(setting: Setting): Value;
  schema: object;
  choices?: readonly string[];
  repeats?: true;
  /** Its step fills in its templates. The others are filled in from inputs before they are parsed. */
  late?: true;
}

export type Options = Record<string, Option>;
export type Values<Declared extends Options> = {
  [Name in keyof Declared]: Declared[Name] extends Option<infer Value> ? Value : never;
};

export type Present<Details, Value> = Details extends { default: unknown } | { required: true }
  ? Value
  : Value | undefined;

export function optionType<Value>(type: Omit<Option<Value>, 'help'>) {
  return <const Details extends OptionDetails>(details: Details) =>
    ({ ...type, ...details }) as Option<Present<Details, Value>>;
}

export function findOption(options: Options, key: string): string | undefined {
  const wanted = looseName(key);
  return Object.keys(options).find((name) =>
    [name, ...(options[name].aliases ?? [])].some((spelling) => looseName(spelling) === wanted),
  );
}

/** The name of the option that `TYPE: value` sets. */
export function mainOptionOf(options: Options): string | undefined {
  return Object.keys(options).find((name) => options[name].main);
}

/** Gives each entry its option's own name, and refuses the unknown ones. */
export function nameEntries(
  options: Options,
  entries: Iterable<[string, Setting]>,
  owner: string,
): Map<string, Setting> {
  const named = new Map<string, Setting>();
  for (const [key, setting] of entries) {
    const name = findOption(options, key);
    const place = setting.keyPlace ?? setting.place;
    if (!name) {
      throw new UsageError(`"${key}" is not an option of ${owner}.${nearestOrAll(key, Object.keys(options))}`, place);
    }
    if (named.has(name)) throw new UsageError(`"${name}" is given twice.`, place);
    named.set(name, setting);
  }
  return named;
}

export function parseOptions<Declared extends Options>(
  options: Declared,
  given: Map<string, Setting>,
  owner: { name: string; place: string },
): Values<Declared> {
  const values: Record<string, unknown> = {};
  for (const [name, option] of Object.entries(options)) {
    const fallback = option.default === undefined ? undefined : { value: option.default, place: owner.place };
    const setting = given.get(name) ?? fallback;
    if (setting) values[name] = placed(setting.place, () => option.parse(setting));
    else if (option.required) throw new UsageError(`${owner.name} needs "${name}". ${option.help}`, owner.place);
  }
  return values as Values<Declared>;
}

/** Parses a mapping, such as a recipe's input, that is nothing but options. */
export function parseMapping<Declared extends Options>(
  options: Declared,
  setting: Setting,
  name: string,
): Values<Declared> {
  if (!setting.entries)
    throw new UsageError(`${name} must be a mapping of ${Object.keys(options).join(', ')}.`, setting.place);
  return parseOptions(options, nameEntries(options, setting.entries, name), { name, place: setting.place });
}

/** Adds a place to a usage error that has none. */
export function placed<T>(place: string, action: () => T): T {
  try {
    return action();
  } catch (error) {
    throw error instanceof UsageError && !error.place ? new UsageError(error.message, place) : error;
  }
}

/** A plain value as a setting, as if it stood at `place`. */
export function settingOf(value: unknown, place: string): Setting {
  if (Array.isArray(value)) return { value, place, items: value.map((item) => settingOf(item, place)) };
  if (value === null || typeof value !== 'object' || Object.getPrototypeOf(value) !== Object.prototype) {
    return { value, place };
  }
  const given = Object.entries(value).filter(([, entry]) => entry !== undefined);
  return { value, place, entries: new Map(given.map(([key, entry]) => [key, settingOf(entry, place)])) };
}

/** Settings as one mapping. Of two with one name, the later counts. */
export function mappingAt(place: string, ...parts: Iterable<readonly [string, Setting]>[]): Setting {
  return { value: {}, place, entries: new Map(parts.flatMap((part) => [...part])) };
}
