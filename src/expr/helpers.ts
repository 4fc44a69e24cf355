import { limits, pastLimit } from '../core/limits.ts';
import { compareKeys, sortKey } from '../json/order.ts';
import { textOfValue } from '../json/values.ts';

/** Functions that expressions can call. Where one is not called, its name is a field like any other. */
export const helpers = {
  /** Both ends included. */
  range(first: unknown, last: unknown, step: unknown = 1): number[] {
    const length = Math.floor((Number(last) - Number(first)) / Number(step) + 1e-9) + 1;
    if (!Number.isFinite(length)) throw new Error('range needs a first and a last number, and a step other than 0');
    if (length * 16 > limits.maxHold) throw pastLimit('maxHold', `a range of ${length} numbers`);
    return Array.from({ length }, (_, index) => Number(first) + index * Number(step));
  },
  uuid: (): string => crypto.randomUUID(),
  now: (): string => new Date().toISOString(),
  join: (list: unknown[] | undefined, separator = ','): string | undefined => list?.map(textOfValue).join(separator),
  concat: (...parts: unknown[]): unknown =>
    parts.some(Array.isArray) ? parts.flat() : parts.map(textOfValue).join(''),
  flatten: (list: unknown[] | undefined, depth = 1): unknown[] | undefined => list?.flat(depth),
  sort: (list: unknown[] | undefined, by = (element: unknown): unknown => element): unknown[] | undefined =>
    list?.toSorted((a, b) => compareKeys(sortKey(by(a)), sortKey(by(b)))),
};
