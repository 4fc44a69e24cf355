import { Failure, UsageError } from '../core/errors.ts';
import { mainOptionOf, type Options, parseOptions, type Setting, settingOf, type Values } from '../core/options.ts';
import { redact, shownUrl } from '../core/secrets.ts';
import { excerpt, kebabCase } from '../core/text.ts';
import { blankItem } from '../engine/item.ts';
import { Language } from '../expr/language.ts';
import { parse } from '../json/values.ts';
import type { Environment } from './environment.ts';
import type { StepSpec } from './spec.ts';

/** In a check, the value is not known because an input or an environment variable is not. */
export class UnknownValue extends Error {}

export function languageOf({ names, compilation }: Environment, label: string): Language {
  return new Language(label, new Set(names.variables), new Set(Object.keys(names.constants)), compilation.watch);
}

/** What messages and stats call a step: its flag, or its type and place. */
export function labelOf({ type, definition, own, common, place }: StepSpec): string {
  const given = common.get('label')?.value ?? common.get('name')?.value;
  if (/:\d+:\d+$/.test(place)) return `${given ?? type} (${place.replace(/^.*\/|:\d+$/g, '')})`;
  const main = own.get(mainOptionOf(definition.options) ?? '');
  const text = redact([main?.value ?? (own.has('exec') ? '--exec' : '')].flat().join(' '));
  // A URL's query and a command's arguments are where secrets are.
  const brief = /^(?:pull|push|http|exec)$/.test(type) ? shownUrl(text).replace(/[?\s].*/s, '') : text;
  return given ? String(given) : `${place} ${excerpt(brief, 50)}`.trim();
}

/** Fills inputs into an option that is read once, before any record. */
export function fillInputs(setting: Setting, environment: Environment): Setting {
  if (!JSON.stringify(setting.value ?? null).includes('${')) return setting;
  const { names, compilation } = environment;
  const { standInInputs } = compilation.hooks;
  const language = languageOf(environment, '');
  const fill = language.structure(setting);
  if ([...language.used].some((name) => standInInputs?.has(name))) throw new UnknownValue();
  try {
    return { ...settingOf(parse(fill(blankItem(names.constants))), setting.place), keyPlace: setting.keyPlace };
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
    if (standInInputs && error.message.includes('$env')) throw new UnknownValue();
    throw new UsageError(
      `${error.message} This option is read once, so it sees inputs and $env, but no fields.`,
      setting.place,
    );
  }
}

/** The settings with their inputs filled in, and their values. */
export function readOptions<Declared extends Options>(
  options: Declared,
  given: Map<string, Setting>,
  { type, place }: StepSpec,
  environment: Environment,
): [Map<string, Setting>, Values<Declared>] {
  const filled = new Map<string, Setting>();
  for (const [name, setting] of given) {
    try {
      filled.set(name, options[name].late ? setting : fillInputs(setting, environment));
    } catch (error) {
      if (!(error instanceof UnknownValue) || options[name].required) throw error;
    }
  }
  return [filled, parseOptions(options, filled, { name: type, place })];
}

/** Warnings about options that need another one to have any effect. */
export function idleOptions(options: Options, given: Map<string, Setting>, inherited: Map<string, Setting>): string[] {
  return [...given].flatMap(([name, { place, keyPlace }]) => {
    const { needs } = options[name];
    if (!needs || needs.some((other) => given.has(other) || inherited.has(other))) return [];
    const spell = (option: string): string => (place.startsWith('--') ? `--${kebabCase(option)}` : `"${option}"`);
    return `${place.startsWith('--') ? '' : `${keyPlace ?? place}: `}${spell(name)} has no effect without ${needs.map(spell).join(' or ')}.`;
  });
}
