/**
 * Checks JSON in bytes without building it. Each function takes the position where something starts and returns
 * the position after it, or INVALID. A line feed is never valid, so one must end the text, with PADDING after it.
 */
import { limits, pastLimit } from '../core/limits.ts';

export const INVALID = -1;
export const PADDING = 16;

export const enum Byte {
  Tab = 9,
  LineFeed = 10,
  Return = 13,
  Space = 32,
  Quote = 34,
  Plus = 43,
  Comma = 44,
  Minus = 45,
  Dot = 46,
  Zero = 48,
  Nine = 57,
  Colon = 58,
  OpenBracket = 91,
  Backslash = 92,

  E = 101,
  F = 102,
  N = 110,
  T = 116,
  U = 117,
  OpenBrace = 123,
  CloseBrace = 125,
}

/** Words as little-endian integers. */
const enum Word {
  True = 0x65757274,
  Null = 0x6c6c756e,
  Alse = 0x65736c61,
}

const SIMPLE_ESCAPES = byteSet('"\\/bfnrt');
const HEX_DIGITS = byteSet('0123456789abcdefABCDEF');
let closers = new Uint8Array(64);

function byteSet(characters: string): Uint8Array {
  const set = new Uint8Array(256);
  for (const byte of Buffer.from(characters)) set[byte] = 1;
  return set;
}

export function skipSpace(bytes: Uint8Array, start: number): number {
  let at = start;
  for (let byte = bytes[at]; byte === Byte.Space || byte === Byte.Tab || byte === Byte.Return; byte = bytes[at]) at++;
  return at;
}

/** One may start any line, because files get concatenated. */
export function skipByteOrderMark(view: DataView, start: number): number {
  return (view.getInt32(start, true) & 0xffffff) === 0xbfbbef ? start + 3 : start;
}

/** The next quote, backslash or control character, found four bytes at a time. */
export function findSpecial(view: DataView, start: number): number {
  for (let at = start; ; at = (at + 4) | 0) {
    const word = view.getInt32(at, true);
    // Subtracting sets a byte's top bit where it was below 0x21 (with the quote moved to 0x20), or a backslash.
    const found = (((word ^ 0x02020202) - 0x21212121) | ((word ^ 0x5c5c5c5c) - 0x01010101)) & ~word & 0x80808080;
    if (found !== 0) return (at + ((31 - Math.clz32(found & -found)) >> 3)) | 0;
  }
}

/** Starts after the opening quote. */
export function skipString(bytes: Uint8Array, view: DataView, start: number): number {
  const at = findSpecial(view, start);
  return bytes[at] === Byte.Quote ? at + 1 : skipEscaped(bytes, view, at);
}

function skipEscaped(bytes: Uint8Array, view: DataView, start: number): number {
  let at = start;
  while (bytes[at] === Byte.Backslash) {
    if (bytes[at + 1] === Byte.U) {
      const hex = HEX_DIGITS;
      if ((hex[bytes[at + 2]] & hex[bytes[at + 3]] & hex[bytes[at + 4]] & hex[bytes[at + 5]]) === 0) return INVALID;
      at += 6;
    } else {
      if (SIMPLE_ESCAPES[bytes[at + 1]] === 0) return INVALID;
      at += 2;
    }
    if (bytes[at] !== Byte.Backslash) at = findSpecial(view, at);
  }
  return bytes[at] === Byte.Quote ? at + 1 : INVALID;
}

function skipDigits(bytes: Uint8Array, start: number): number {
  let at = start;
  while ((bytes[at] - Byte.Zero) >>> 0 <= 9) at = (at + 1) | 0;
  return at === start ? INVALID : at;
}

export function skipNumber(bytes: Uint8Array, start: number): number {
  let at = bytes[start] === Byte.Minus ? start + 1 : start;
  at = bytes[at] === Byte.Zero ? at + 1 : skipDigits(bytes, at);
  if (at >= 0 && bytes[at] === Byte.Dot) at = skipDigits(bytes, at + 1);
  return at >= 0 && (bytes[at] | 0x20) === Byte.E ? skipExponent(bytes, at + 1) : at;
}

function skipExponent(bytes: Uint8Array, start: number): number {
  return skipDigits(bytes, bytes[start] === Byte.Plus || bytes[start] === Byte.Minus ? start + 1 : start);
}

function skipScalar(bytes: Uint8Array, view: DataView, start: number): number {
  const first = bytes[start];
  if (first === Byte.Quote) return skipString(bytes, view, start + 1);
  if (first <= Byte.Nine) return skipNumber(bytes, start);
  if (first === Byte.F) return view.getInt32(start + 1, true) === Word.Alse ? start + 5 : INVALID;
  const word = view.getInt32(start, true);
  return word === Word.True || word === Word.Null ? start + 4 : INVALID;
}

/** From the end of a key to the start of its value. */
export function skipColon(bytes: Uint8Array, start: number): number {
  const at = bytes[start] === Byte.Colon ? start : skipSpace(bytes, start);
  if (bytes[at] !== Byte.Colon) return INVALID;
  return bytes[at + 1] > Byte.Space ? at + 1 : skipSpace(bytes, at + 1);
}

/** `outerDepth` is how deep the value itself stands. */
export function skipValue(bytes: Uint8Array, view: DataView, start: number, outerDepth: number): number {
  const isNested = (bytes[start] | 0x20) === Byte.OpenBrace;
  return isNested ? skipNested(bytes, view, start, limits.maxDepth - outerDepth) : skipScalar(bytes, view, start);
}

function skipNested(bytes: Uint8Array, view: DataView, start: number, maxDepth: number): number {
  let at = start;
  let depth = 0;
  let closer = 0;
  for (;;) {
    if (closer === Byte.CloseBrace) {
      if (bytes[at] !== Byte.Quote) return INVALID;
      at = skipString(bytes, view, at + 1);
      if (at >= 0) at = skipColon(bytes, at);
      if (at < 0) return INVALID;
    }
    const first = bytes[at];
    if ((first | 0x20) === Byte.OpenBrace) {
      if (depth >= maxDepth) throw pastLimit('maxDepth', 'the nesting of this record');
      if (depth === closers.length) closers = Uint8Array.from({ length: depth * 2 }, (_, level) => closers[level]);
      closers[depth++] = closer;
      closer = first + 2;
      at = bytes[at + 1] > Byte.Space ? at + 1 : skipSpace(bytes, at + 1);
      if (bytes[at] !== closer) continue;
    } else {
      at = skipScalar(bytes, view, at);
      if (at < 0) return INVALID;
    }
    for (;;) {
      if (bytes[at] <= Byte.Space) at = skipSpace(bytes, at);
      const next = bytes[at++];
      if (next === Byte.Comma) break;
      if (next !== closer) return INVALID;
      closer = closers[--depth];
      if (depth === 0) return at;
    }
    if (bytes[at] <= Byte.Space) at = skipSpace(bytes, at);
  }
}

export function viewOf(bytes: Uint8Array): DataView {
  return new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
}
