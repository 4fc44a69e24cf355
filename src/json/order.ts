import { compareNumerics, ExactNumber, toNumeric } from './exact.ts';
import { identity } from './values.ts';

/** A value made ready for many comparisons. Plain data, so that it can come from a thread. */
export type SortKey = null | boolean | number | { digits: string } | string;

/** Numeric text counts as its number. */
export function sortKey(value: unknown): SortKey {
  if (value === null || value === undefined || typeof value === 'boolean') return value ?? null;
  const numeric = toNumeric(value);
  if (numeric !== undefined) return typeof numeric === 'number' ? numeric : { digits: numeric.digits };
  if (typeof value === 'number') return null;
  return typeof value === 'string' ? value : identity(value);
}

/** Null, then booleans, numbers and text. */
export function compareKeys(a: SortKey, b: SortKey): number {
  if (typeof a === 'number' && typeof b === 'number') return a - b;
  if (typeof a === 'string' && typeof b === 'string') return a < b ? -1 : Number(a > b);
  if (rank(a) !== rank(b)) return rank(a) - rank(b);
  return rank(a) === 2 ? compareNumerics(numericOf(a), numericOf(b)) : Number(a) - Number(b);
}

function rank(key: SortKey): number {
  if (key === null) return 0;
  if (typeof key === 'boolean') return 1;
  return typeof key === 'string' ? 3 : 2;
}

function numericOf(key: SortKey): number | ExactNumber {
  return typeof key === 'number' ? key : new ExactNumber((key as { digits: string }).digits);
}
