/** The functions of `aggregate`. Their states are plain data that merges, so that threads can share the work. */
import { Failure } from '../core/errors.ts';
import { excerpt } from '../core/text.ts';
import { arithmetic } from '../expr/arithmetic.ts';
import { ExactNumber, parseNumber, toBigInt, toNumeric } from '../json/exact.ts';
import { compareKeys, type SortKey, sortKey } from '../json/order.ts';
import { arrayOf } from '../json/text.ts';
import { type Json, parse, stringify } from '../json/values.ts';

/** A state holds one total for each group, by the group's number. Lists of numbers cross to another thread cheaply. */
export interface Fold<State, Input = unknown> {
  /** Turns the argument into what `add` takes. It may fail; `add` may not, so a bad record changes no total. */
  accept(value: unknown): Input;
  start(): State;
  /** Makes room for the next group. */
  open(state: State): void;
  add(state: State, group: number, input: Input): void;
  merge(state: State, group: number, later: State, laterGroup: number): void;
  result(state: State, group: number): unknown;
  /** Characters held, where that grows with the input. */
  size?(state: State): number;
}

interface Sums {
  counts: number[];
  totals: number[];
  /** What rounding took from each total. */
  lost: number[];
  /** Whole numbers that would make a total inexact. */
  large: Map<number, bigint>;
}

const LARGE = 2 ** 52;
const isEmpty = (value: unknown): boolean => value === undefined || value === null || value === '';

function addToSum({ totals, lost }: Sums, group: number, value: number): void {
  const before = totals[group];
  const total = before + value;
  // The rounding error, exactly, whichever of the two is larger.
  const taken = total - before;
  lost[group] += before - (total - taken) + (value - taken);
  totals[group] = total;
}

function addLarge({ large }: Sums, group: number, value: bigint | undefined): void {
  if (value) large.set(group, (large.get(group) ?? 0n) + value);
}

function totalOf(state: Sums, group: number): number | ExactNumber {
  const [total, lost, large] = [state.totals[group], state.lost[group], state.large.get(group) ?? 0n];
  const isWhole = Number.isInteger(total) && Number.isInteger(lost) && Math.abs(total) < 1e21;
  if (!isWhole || (large === 0n && Math.abs(total) < LARGE)) return Number(large) + total + lost;
  return parseNumber(String(large + BigInt(total) + BigInt(lost)));
}

const sum: Fold<Sums, number | bigint | undefined> = {
  accept(value) {
    if (typeof value === 'number' && Number.isFinite(value)) return value;
    if (isEmpty(value) || Number.isNaN(value)) return undefined;
    const numeric = typeof value === 'boolean' ? Number(value) : toNumeric(value);
    if (numeric === undefined)
      throw new Failure('expression', `${excerpt(stringify(value) ?? '', 40)} is not a number.`);
    return numeric instanceof ExactNumber ? (toBigInt(numeric) ?? Number(numeric)) : numeric;
  },
  start: () => ({ counts: [], totals: [], lost: [], large: new Map() }),
  open({ counts, totals, lost }) {
    counts.push(0);
    totals.push(0);
    lost.push(0);
  },
  add(state, group, input) {
    if (input === undefined) return;
    state.counts[group]++;
    if (typeof input === 'number') addToSum(state, group, input);
    else addLarge(state, group, input);
  },
  merge(state, group, later, laterGroup) {
    addToSum(state, group, later.totals[laterGroup]);
    addLarge(state, group, later.large.get(laterGroup));
    state.lost[group] += later.lost[laterGroup];
    state.counts[group] += later.counts[laterGroup];
  },
  result: totalOf,
};

const mean: typeof sum = {
  ...sum,
  result: (state, group) =>
    state.counts[group] === 0 ? null : arithmetic.divide(totalOf(state, group) as number, state.counts[group]),
};

/** A fold whose total is one value, so that merging is adding. */
function reducing<Value>(
  initial: Value,
  accept: (value: unknown) => Value,
  combine: (total: Value, next: Value) => Value,
  result: (total: Value) => unknown,
): Fold<Value[], Value> {
  const add = (state: Value[], group: number, next: Value): void => {
    state[group] = combine(state[group], next);
  };
  return {
    accept,
    start: () => [],
    open: (state) => void state.push(initial),
    add,
    merge: (state, group, later, laterGroup) => add(state, group, later[laterGroup]),
    result: (state, group) => result(state[group]),
  };
}

const count = reducing<number>(
  0,
  (value) => (value === undefined || value === null || value === false ? 0 : 1),
  (total, next) => total + next,
  Number,
);

const extreme = (direction: 1 | -1): Fold<SortKey[], SortKey> =>
  reducing<SortKey>(
    null,
    (value) => (isEmpty(value) ? null : sortKey(value)),
    (best, key) => (key !== null && (best === null || compareKeys(key, best) * direction > 0) ? key : best),
    (key) => (key !== null && typeof key === 'object' ? new ExactNumber(key.digits) : key),
  );

type Kept = Json | undefined;

const single = (choose: (kept: Kept, next: Kept) => Kept): Fold<Kept[], Kept> =>
  reducing<Kept>(undefined, stringify, choose, (json) => parse(json ?? 'null'));

const collect: Fold<Json[][], Kept> = {
  accept: stringify,
  start: () => [],
  open: (state) => void state.push([]),
  add(state, group, json) {
    if (json !== undefined) state[group].push(json);
  },
  merge(state, group, later, laterGroup) {
    for (const json of later[laterGroup]) state[group].push(json);
  },
  result: (state, group) => parse(arrayOf(state[group])),
  size: (state) => state.flat().reduce((size, json) => size + json.length + 32, 0),
};

export const folds: Record<string, Fold<unknown>> = {
  count,
  sum,
  mean,
  min: extreme(-1),
  max: extreme(1),
  first: single((kept, next) => kept ?? next),
  last: single((kept, next) => next ?? kept),
  collect,
};
