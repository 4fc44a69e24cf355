/** JavaScript's operators, made exact for the numbers that a double cannot hold. */
import {
  compareNumerics,
  ExactNumber,
  type Numeric,
  numberText,
  parseNumber,
  toBigInt,
  toNumeric,
} from '../json/exact.ts';
import { identity } from '../json/values.ts';

const isExact = (value: unknown): value is ExactNumber => typeof value === 'object' && value instanceof ExactNumber;

/** Negative, zero or positive; NaN where either is no number. */
function compare(a: unknown, b: unknown): number {
  const left = toNumeric(a);
  const right = toNumeric(b);
  return left === undefined || right === undefined ? Number(a) - Number(b) : compareNumerics(left, right);
}

/** Two CSV cells such as "9" and "10" are ordered as numbers, as sort orders them. */
const needsCompare = (a: unknown, b: unknown): boolean =>
  typeof a === 'string' && typeof b === 'string'
    ? numberText(a) !== undefined && numberText(b) !== undefined
    : isExact(a) || isExact(b);

/** For `tags == []`, which JavaScript would never find true. */
const haveSameContent = (a: unknown, b: unknown): boolean =>
  typeof a === 'object' && typeof b === 'object' && identity(a) === identity(b);

/** Whole numbers stay exact at any size. Anything else is `approximate`, as in JavaScript. */
function whole(
  a: unknown,
  b: unknown,
  approximate: number,
  operate: (a: bigint, b: bigint) => bigint | undefined,
): Numeric {
  const left = toBigInt(toNumeric(a));
  const right = toBigInt(toNumeric(b));
  const result = left === undefined || right === undefined ? undefined : operate(left, right);
  return result === undefined ? approximate : parseNumber(String(result));
}

const overflows = (result: unknown): boolean =>
  typeof result === 'number' && Math.abs(result) > Number.MAX_SAFE_INTEGER;

// The operands may be anything; typing them as numbers lets JavaScript's own coercions apply.
export const arithmetic = {
  strictEqual: (a: unknown, b: unknown): boolean =>
    a === b || ((isExact(a) || isExact(b)) && typeof a !== 'string' && typeof b !== 'string' && compare(a, b) === 0),
  equal: (a: unknown, b: unknown): boolean =>
    // biome-ignore lint/suspicious/noDoubleEquals: this is the user's ==
    isExact(a) || isExact(b) ? compare(a, b) === 0 : a == b || haveSameContent(a, b),
  less: (a: number, b: number): boolean => (needsCompare(a, b) ? compare(a, b) < 0 : a < b),
  atMost: (a: number, b: number): boolean => (needsCompare(a, b) ? compare(a, b) <= 0 : a <= b),
  greater: (a: number, b: number): boolean => (needsCompare(a, b) ? compare(a, b) > 0 : a > b),
  atLeast: (a: number, b: number): boolean => (needsCompare(a, b) ? compare(a, b) >= 0 : a >= b),
  add(a: number, b: number): unknown {
    const sum = a + b;
    if (!(isExact(a) || isExact(b) || overflows(sum)) || typeof a === 'string' || typeof b === 'string') return sum;
    return whole(a, b, Number(a) + Number(b), (left, right) => left + right);
  },
  subtract: (a: number, b: number): Numeric =>
    isExact(a) || isExact(b) || overflows(a - b) ? whole(a, b, a - b, (left, right) => left - right) : a - b,
  multiply: (a: number, b: number): Numeric =>
    isExact(a) || isExact(b) || overflows(a * b) ? whole(a, b, a * b, (left, right) => left * right) : a * b,
  divide: (a: number, b: number): Numeric =>
    isExact(a) ? whole(a, b, a / b, (left, right) => (right && left % right === 0n ? left / right : undefined)) : a / b,
  remainder: (a: number, b: number): Numeric =>
    isExact(a) || isExact(b) ? whole(a, b, a % b, (left, right) => (right ? left % right : undefined)) : a % b,
  negate: (a: number): Numeric => (isExact(a) ? new ExactNumber(`-${a}`.replace('--', '')) : -a),
  typeOf: (a: unknown): string => (isExact(a) ? 'number' : typeof a),
};
