/** Stand-ins for the built-in functions that would round an exact number, or not take it for a number. */
import { ExactNumber, toBigInt, toNumeric } from '../json/exact.ts';
import { parse, stringify } from '../json/values.ts';
import { arithmetic } from './arithmetic.ts';

const isWhole = (value: unknown): boolean => value instanceof ExactNumber && toBigInt(value) !== undefined;
const number = (value: unknown): unknown => (typeof value === 'number' ? value : (toNumeric(value) ?? Number(value)));

const rounding = (round: (value: number) => number) => (value: number) => (isWhole(value) ? value : round(value));

const extreme =
  (native: (...values: number[]) => number, beats: (a: number, b: number) => boolean) =>
  (...values: number[]): unknown => {
    const rounded = native(...values);
    if (Number.isNaN(rounded) || !values.some((value: unknown) => value instanceof ExactNumber)) return rounded;
    return number(values.reduce((best, value) => (beats(value, best) ? value : best)));
  };

function parseWhole(text: string, radix = 10): unknown {
  const value = Number.parseInt(text, radix);
  return radix === 10 && Math.abs(value) > Number.MAX_SAFE_INTEGER ? number(/[+-]?\d+/.exec(text)?.[0]) : value;
}

/** Holds one object for each exact number, because a set compares objects by identity. */
class NumberSet extends Set<unknown> {
  declare private exact: Map<string, ExactNumber> | undefined;

  override add(value: unknown): this {
    return super.add(this.shared(value));
  }

  override has(value: unknown): boolean {
    return super.has(this.shared(value));
  }

  toJSON(): unknown[] {
    return [...this];
  }

  private shared(value: unknown): unknown {
    if (!(value instanceof ExactNumber)) return value;
    this.exact ??= new Map();
    return this.exact.get(value.digits) ?? this.exact.set(value.digits, value).get(value.digits);
  }
}

export const builtIns: Record<string, unknown> = {
  Number: number,
  Set: NumberSet,
  parseInt: parseWhole,
  'Number.parseInt': parseWhole,
  'Number.isInteger': (value: unknown) => isWhole(value) || Number.isInteger(value),
  'Number.isFinite': (value: unknown) => value instanceof ExactNumber || Number.isFinite(value),
  'Math.abs': (value: unknown) =>
    value instanceof ExactNumber ? new ExactNumber(value.digits.replace('-', '')) : Math.abs(value as number),
  'Math.max': extreme(Math.max, arithmetic.greater),
  'Math.min': extreme(Math.min, arithmetic.less),
  'Math.ceil': rounding(Math.ceil),
  'Math.floor': rounding(Math.floor),
  'Math.round': rounding(Math.round),
  'Math.trunc': rounding(Math.trunc),
  'JSON.parse': (text: unknown) => (text === undefined ? undefined : parse(String(text))),
  'JSON.stringify': (value: unknown, replacer?: string[] | null, indent?: string | number) =>
    replacer ? JSON.stringify(value, replacer, indent) : stringify(value, indent),
};
