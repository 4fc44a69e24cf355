import { splitNumber } from 'lossless-json';
import type { Path } from '../core/path.ts';
import { ExactNumber, parseNumber } from './exact.ts';

/** One JSON value as text, on one line. Records and results travel in this form. */
export type Json = string;

const MAY_HOLD_EXACT = /(?:^|[:,[\s-])\d(?:[\d.]{15}|[\d.]{0,14}[eE])/;
const STRING_OR_NUMBER = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*/g;
/** Carries an exact number through the native parser and writer as a string that no input can predict. */
const MARK = `exact${Math.random().toString(36).slice(2)}:`;
const MARKED = new RegExp(`"${MARK}([^"]*)"`, 'g');

/** `JSON.parse`, except that no number changes. */
export function parse(text: string): unknown {
  const value = JSON.parse(text);
  if (!MAY_HOLD_EXACT.test(text)) return value;
  const marked = text.replace(STRING_OR_NUMBER, (token) =>
    token[0] === '"' || typeof parseNumber(token) === 'number' ? token : `"${MARK}${token}"`,
  );
  return marked.length === text.length ? value : unmark(JSON.parse(marked));
}

function unmark(value: unknown): unknown {
  if (typeof value === 'string') return value.startsWith(MARK) ? new ExactNumber(value.slice(MARK.length)) : value;
  if (value === null || typeof value !== 'object') return value;
  const members = value as Record<string, unknown>;
  for (const key of Object.keys(members)) members[key] = unmark(members[key]);
  return value;
}

/** `JSON.stringify`, except that no number changes. */
export function stringify(value: unknown, indent?: string | number): Json | undefined {
  if (typeof value === 'number') return Number.isFinite(value) ? String(value) : 'null';
  if (typeof value === 'boolean') return value ? 'true' : 'false';
  const before = ExactNumber.timesWritten;
  try {
    const text = JSON.stringify(value, undefined, indent);
    if (ExactNumber.timesWritten === before) return text;
  } catch {
    // A BigInt is handled below. Anything else throws again.
  }
  return JSON.stringify(value, mark, indent).replace(MARKED, '$1');
}

function mark(this: Record<string, unknown>, key: string, value: unknown): unknown {
  return this[key] instanceof ExactNumber || typeof value === 'bigint' ? `${MARK}${value}` : value;
}

/** A value as it reads inside other text. */
export function textOfValue(value: unknown): string {
  if (typeof value === 'string') return value;
  return value instanceof Date ? value.toISOString() : (stringify(value) ?? '');
}

/** Equal for equal values, whatever their spelling or key order. Missing counts as null. */
export function identity(value: unknown): string {
  if (value instanceof ExactNumber) return `#${Object.values(splitNumber(value.digits))}`;
  if (Array.isArray(value)) return `[${value.map(identity)}]`;
  if (!isObject(value) || value instanceof Date) return stringify(value) ?? 'null';
  const keys = Object.keys(value).sort();
  return `{${keys.map((key) => `${JSON.stringify(key)}:${identity(value[key])}`)}}`;
}

/** `identity` as a Map key. Most strings and numbers can stand for themselves. */
export function keyOf(value: unknown): string | number {
  if (typeof value === 'number' || (typeof value === 'string' && value.charCodeAt(0) !== 0)) return value;
  return `\0${identity(value)}`;
}

export function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value) && !(value instanceof ExactNumber);
}

/** `holder[key]`, without what JavaScript objects inherit. */
export function member(holder: unknown, key: string): unknown {
  if (holder === null || holder === undefined) return undefined;
  const value = (holder as Record<string, unknown>)[key];
  return (typeof value === 'function' || key === '__proto__') && !Object.hasOwn(holder, key) ? undefined : value;
}

export function valueAt(value: unknown, path: Path): unknown {
  return path.reduce(member, value);
}

/** `a number`, `text`, `a list`, for messages. */
export function kindOf(value: unknown): string {
  if (value === null || value === undefined) return String(value);
  if (Array.isArray(value)) return 'a list';
  if (isObject(value)) return 'an object';
  if (typeof value === 'string') return 'text';
  return typeof value === 'boolean' ? 'a boolean' : 'a number';
}
