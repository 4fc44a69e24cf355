/** The functions of `aggregate`. Their states are plain data that merges, so that threads can share the work. */
import { Failure } from '../core/errors.ts';
import { excerpt } from '../core/text.ts';
import { arithmetic } from '../expr/arithmetic.ts';
import { ExactNumber, parseNumber, toBigInt, toNumeric } from '../json/exact.ts';
import { compareKeys, type SortKey, sortKey } from '../json/order.ts';
import { arrayOf } from '../json/text.ts';
import { type Json, parse, stringify } from '../json/values.ts';

export interface Fold<State, Input = unknown> {
  /** Turns the argument into what `add` takes. It may fail; `add` may not, so a bad record changes no total. */
  accept(value: unknown): Input;
  start(): State;
  add(state: State, input: Input): void;
  merge(state: State, later: State): void;
  result(state: State): unknown;
  /** Characters held, where that grows with the input. */
  size?(state: State): number;
}

interface Sum {
  count: number;
  total: number;
  /** What rounding took from `total`. */
  lost: number;
  /** Whole numbers that would make `total` inexact. */
  large: bigint;
}

const LARGE = 2 ** 52;
const isEmpty = (value: unknown): boolean => value === undefined || value === null || value === '';

function addToSum(state: Sum, value: number): void {
  const total = state.total + value;
  state.lost += Math.abs(state.total) >= Math.abs(value) ? state.total - total + value : value - total + state.total;
  state.total = total;
}

function totalOf({ total, lost, large }: Sum): number | ExactNumber {
  const isWhole = Number.isInteger(total) && Number.isInteger(lost) && Math.abs(total) < 1e21;
  if (!isWhole || (large === 0n && Math.abs(total) < LARGE)) return Number(large) + total + lost;
  return parseNumber(String(large + BigInt(total) + BigInt(lost)));
}

const sum: Fold<Sum, number | bigint | undefined> = {
  accept(value) {
    if (typeof value === 'number' && Number.isFinite(value)) return value;
    if (isEmpty(value) || Number.isNaN(value)) return undefined;
    const numeric = typeof value === 'boolean' ? Number(value) : toNumeric(value);
    if (numeric === undefined)
      throw new Failure('expression', `${excerpt(stringify(value) ?? '', 40)} is not a number.`);
    return numeric instanceof ExactNumber ? (toBigInt(numeric) ?? Number(numeric)) : numeric;
  },
  start: () => ({ count: 0, total: 0, lost: 0, large: 0n }),
  add(state, input) {
    if (input === undefined) return;
    state.count++;
    if (typeof input === 'number') addToSum(state, input);
    else state.large += input;
  },
  merge(state, later) {
    addToSum(state, later.total);
    state.lost += later.lost;
    state.count += later.count;
    state.large += later.large;
  },
  result: totalOf,
};

const count: Fold<{ count: number }, boolean> = {
  accept: (value) => value !== undefined && value !== null && value !== false,
  start: () => ({ count: 0 }),
  add(state, counts) {
    if (counts) state.count++;
  },
  merge(state, later) {
    state.count += later.count;
  },
  result: (state) => state.count,
};

function extreme(direction: 1 | -1): Fold<{ key: SortKey }, SortKey> {
  const add = (state: { key: SortKey }, key: SortKey): void => {
    if (key !== null && (state.key === null || compareKeys(key, state.key) * direction > 0)) state.key = key;
  };
  return {
    accept: (value) => (isEmpty(value) ? null : sortKey(value)),
    start: () => ({ key: null }),
    add,
    merge: (state, later) => add(state, later.key),
    result: ({ key }) => (key !== null && typeof key === 'object' ? new ExactNumber(key.digits) : key),
  };
}

function single(keeps: 'first' | 'last'): Fold<{ json?: Json }, Json | undefined> {
  const add = (state: { json?: Json }, json: Json | undefined): void => {
    state.json = keeps === 'first' ? (state.json ?? json) : (json ?? state.json);
  };
  return {
    accept: (value) => stringify(value),
    start: () => ({ json: undefined }),
    add,
    merge: (state, later) => add(state, later.json),
    result: ({ json }) => parse(json ?? 'null'),
  };
}

const collect: Fold<Json[], Json | undefined> = {
  accept: (value) => stringify(value),
  start: () => [],
  add(state, json) {
    if (json !== undefined) state.push(json);
  },
  merge(state, later) {
    for (const json of later) state.push(json);
  },
  result: (state) => parse(arrayOf(state)),
  size: (state) => state.reduce((size, json) => size + json.length + 32, 0),
};

const mean: typeof sum = {
  ...sum,
  result: (state) => (state.count === 0 ? null : arithmetic.divide(totalOf(state) as number, state.count)),
};

export const folds: Record<string, Fold<unknown>> = {
  count,
  sum,
  mean,
  min: extreme(-1),
  max: extreme(1),
  first: single('first'),
  last: single('last'),
  collect,
};
