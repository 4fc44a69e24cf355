import { parseNumber } from './exact.ts';
import { Byte, findSpecial } from './scan.ts';
import { parse } from './values.ts';

const POWERS_OF_TEN = Array.from({ length: 16 }, (_, power) => Number(`1e${power}`));

/** Short strings repeat (levels, countries, statuses), and making one costs more than finding it here. */
const RECENT_SLOTS = 4096;
const LONGEST_RECENT = 16;
const recentWords = new Int32Array(RECENT_SLOTS * 4);
const recentStrings: string[] = new Array(RECENT_SLOTS).fill('');

/** The value that checked JSON spells between two positions. */
export function decode(bytes: Buffer, view: DataView, start: number, end: number): unknown {
  const first = bytes[start];
  if (first === Byte.Quote) return decodeString(bytes, view, start, end);
  if (first <= Byte.Nine) return decodeNumber(bytes, start, end);
  if (first === Byte.N) return null;
  if (first === Byte.T || first === Byte.F) return first === Byte.T;
  return parse(bytes.toString('utf8', start, end));
}

function decodeNumber(bytes: Buffer, start: number, end: number): unknown {
  // Up to 15 digits, one division gives the correctly rounded result.
  if (end - start > 15) return parseNumber(bytes.toString('latin1', start, end));
  const negative = bytes[start] === Byte.Minus;
  let digits = 0;
  let decimals = 0;
  for (let at = negative ? start + 1 : start; at < end; at++) {
    const byte = bytes[at];
    if (byte === Byte.Dot) decimals = end - at - 1;
    else if (byte > Byte.Nine) return parseNumber(bytes.toString('latin1', start, end));
    else digits = digits * 10 + (byte - Byte.Zero);
  }
  const value = decimals === 0 ? digits : digits / POWERS_OF_TEN[decimals];
  return negative ? -value : value;
}

export function decodeString(bytes: Buffer, view: DataView, start: number, end: number): string {
  const length = end - start - 2;
  if (length > LONGEST_RECENT) return makeString(bytes, view, start, end);
  const a = wordAt(view, start + 1, length);
  const b = wordAt(view, start + 5, length - 4);
  const c = wordAt(view, start + 9, length - 8);
  const d = wordAt(view, start + 13, length - 12);
  const slot = Math.imul(a ^ Math.imul(b ^ Math.imul(c ^ (d << 5), 0x85ebca6b), 0xc2b2ae35), 0x9e3779b1) >>> 20;
  const words = recentWords;
  const at = slot * 4;
  if (words[at] !== a || words[at + 1] !== b || words[at + 2] !== c || words[at + 3] !== d) {
    words[at] = a;
    words[at + 1] = b;
    words[at + 2] = c;
    words[at + 3] = d;
    recentStrings[slot] = makeString(bytes, view, start, end);
  }
  return recentStrings[slot];
}

/** The first `length` of four bytes. */
function wordAt(view: DataView, at: number, length: number): number {
  if (length <= 0) return 0;
  const word = view.getInt32(at, true);
  return length >= 4 ? word : word & ((1 << (length << 3)) - 1);
}

function makeString(bytes: Buffer, view: DataView, start: number, end: number): string {
  const hasEscapes = findSpecial(view, start + 1) !== end - 1;
  return hasEscapes ? JSON.parse(bytes.toString('utf8', start, end)) : bytes.toString('utf8', start + 1, end - 1);
}
