import { UsageError } from '../core/errors.ts';
import { didYouMean } from '../core/nearest.ts';
import { isSecretName, rememberSecret, secretsIn } from '../core/secrets.ts';
import { blankItem, type Scope } from '../engine/item.ts';
import { Language } from '../expr/language.ts';
import { FieldWatch } from '../expr/watch.ts';
import { ExactNumber, toBigInt, toNumeric } from '../json/exact.ts';
import { toJson } from '../json/text.ts';
import { isObject, parse, textOfValue } from '../json/values.ts';
import type { InputSpec } from './recipe.ts';

type InputType = NonNullable<InputSpec['type']>;

/** For a check, which has no values for the required inputs. */
const STAND_INS: Record<InputType, unknown> = {
  string: 'input',
  number: 1,
  integer: 1,
  boolean: true,
  array: [],
  object: {},
};

const CONVERSIONS: Record<InputType, (value: unknown) => unknown> = {
  string: (value) => (isObject(value) || Array.isArray(value) ? undefined : textOfValue(value)),
  number: toNumeric,
  integer: (value) => (toBigInt(toNumeric(value)) === undefined ? undefined : toNumeric(value)),
  boolean: (value) =>
    /^(?:true|yes|1)$/i.test(String(value)) ? true : /^(?:false|no|0)$/i.test(String(value)) ? false : undefined,
  array: (value) => [fromJsonText(value)].find(Array.isArray),
  object: (value) => [fromJsonText(value)].find(isObject),
};

function fromJsonText(value: unknown): unknown {
  return typeof value === 'string' ? parse(toJson(value) ?? 'null') : value;
}

function typeOf({ type, default: fallback }: InputSpec): InputType {
  if (type || !fallback) return type ?? 'string';
  if (fallback.items || fallback.entries) return fallback.items ? 'array' : 'object';
  if (typeof fallback.value === 'number' || fallback.value instanceof ExactNumber) return 'number';
  return typeof fallback.value === 'boolean' ? 'boolean' : 'string';
}

export function isSecretInput({ secret, name }: InputSpec): boolean {
  return secret ?? isSecretName(name);
}

export function convertInput(spec: InputSpec, value: unknown): unknown {
  const type = typeOf(spec);
  const converted = value === null ? null : CONVERSIONS[type](value);
  for (const secret of isSecretInput(spec) ? [textOfValue(value)] : secretsIn(textOfValue(value)))
    rememberSecret(secret);
  if (converted !== undefined) return converted;
  const expected =
    { array: 'a JSON list', object: 'a JSON object', boolean: 'true or false', integer: 'an integer' }[
      type as string
    ] ?? `a ${type}`;
  throw new UsageError(`the input "${spec.name}" must be ${expected}, not "${textOfValue(value)}".`, spec.place);
}

export function checkInputNames(specs: InputSpec[], given: Iterable<string>, place?: string): void {
  const names = specs.map(({ name }) => name);
  for (const name of given) {
    if (names.includes(name)) continue;
    const hint = didYouMean(name, names) || (names.length > 0 ? ` It has ${names.join(', ')}.` : '');
    throw new UsageError(`the recipe has no input "${name}".${hint}`, place);
  }
}

/** The inputs' values. With `standIns`, a missing required one gets a stand-in and is listed there. */
export function resolveInputs(specs: InputSpec[], given: Map<string, unknown>, standIns?: Set<string>): Scope {
  checkInputNames(specs, given.keys());
  const scope: Record<string, unknown> = {};
  for (const spec of specs) {
    const { name, place, label } = spec;
    if (Object.hasOwn(scope, name)) throw new UsageError(`the input "${name}" is declared twice.`, place);
    if (given.has(name)) {
      scope[name] = convertInput(spec, given.get(name));
    } else if (spec.default) {
      scope[name] = defaultOf(spec, scope, standIns);
    } else if (spec.required && !standIns) {
      throw new UsageError(
        `the input "${name}"${label ? ` (${label})` : ''} is required. Add --input ${name}=VALUE.`,
        place,
      );
    } else {
      if (spec.required) standIns?.add(name);
      scope[name] = spec.required ? STAND_INS[typeOf(spec)] : undefined;
    }
  }
  return scope;
}

/** A default may read the environment and the inputs before it. */
function defaultOf(spec: InputSpec, earlier: Scope, standIns: Set<string> | undefined): unknown {
  const names = new Set(Object.keys(earlier));
  const fill = spec.default && new Language(spec.name, names, names, new FieldWatch()).structure(spec.default);
  let value: unknown;
  try {
    value = parse(fill?.(blankItem(earlier)) ?? 'null');
  } catch (error) {
    if (!standIns) throw new UsageError(`the default of "${spec.name}": ${(error as Error).message}`, spec.place);
    standIns.add(spec.name);
    return STAND_INS[typeOf(spec)];
  }
  return convertInput(spec, value);
}
