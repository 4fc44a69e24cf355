/** Takes JSON text apart and puts it together, without changing how its numbers are spelled or its keys ordered. */
import { Failure } from '../core/errors.ts';
import { limits } from '../core/limits.ts';
import { redact } from '../core/secrets.ts';
import { excerpt } from '../core/text.ts';
import { decodeString } from './decode.ts';
import { Byte, PADDING, skipColon, skipSpace, skipString, skipValue, viewOf } from './scan.ts';
import type { Json } from './values.ts';

const STRING_OR_SPACE = /("[^"\\]*(?:\\.[^"\\]*)*")|\s+/g;

/** Any JSON text as one line, or nothing if it is not JSON. */
export function toJson(text: string): Json | undefined {
  const trimmed = text.trim();
  if (isShortJsonLine(trimmed)) return trimmed;
  try {
    JSON.parse(trimmed);
  } catch {
    return undefined;
  }
  return /[\n\r]/.test(trimmed) ? trimmed.replace(STRING_OR_SPACE, '$1') : trimmed;
}

const scratch = Buffer.allocUnsafeSlow(64 * 1024);
const scratchView = viewOf(scratch);

/** The usual case, checked without building the value. */
function isShortJsonLine(text: string): boolean {
  // Shorter than this, it fits and cannot be nested past the limit.
  if (text.length > Math.min(limits.maxDepth, (scratch.length - PADDING) / 3) || text.includes('\r')) return false;
  const length = scratch.write(text);
  scratch[length] = Byte.LineFeed;
  return skipValue(scratch, scratchView, 0, 0) === length;
}

export function notJson(text: string, hint = ''): Failure {
  return new Failure('parse', `not valid JSON: ${excerpt(redact(text.slice(0, 1000)), 80)}${hint}`);
}

/** Calls `visit` for each member of the checked object or array at `start`, with its key's position in an object. */
export function eachChild(
  bytes: Buffer,
  view: DataView,
  start: number,
  visit: (valueStart: number, key: string, keyStart: number) => number,
): number {
  const closer = bytes[start] + 2;
  let at = skipSpace(bytes, start + 1);
  while (bytes[at] !== closer) {
    const keyEnd = closer === Byte.CloseBrace ? skipString(bytes, view, at + 1) : 0;
    at = keyEnd ? visit(skipColon(bytes, keyEnd), decodeString(bytes, view, at, keyEnd), at) : visit(at, '', at);
    at = skipSpace(bytes, at);
    if (bytes[at] === Byte.Comma) at = skipSpace(bytes, at + 1);
  }
  return at + 1;
}

/** Text as the scanner needs it. */
function scannable(text: string): Buffer {
  return Buffer.from(text + '\n'.repeat(PADDING));
}

/** The keys and values of an object, or the elements of an array with empty keys. */
export function childrenOf(json: Json): [key: string, value: Json][] {
  const bytes = scannable(json);
  const view = viewOf(bytes);
  const isAscii = bytes.length === json.length + PADDING;
  const children: [string, Json][] = [];
  eachChild(bytes, view, 0, (start, key) => {
    const end = skipValue(bytes, view, start, 0);
    children.push([key, isAscii ? json.slice(start, end) : bytes.toString('utf8', start, end)]);
    return end;
  });
  return children;
}

export function elementsOf(array: Json): Json[] {
  return childrenOf(array).map(([, element]) => element);
}

export function arrayOf(elements: (Json | undefined)[]): Json {
  return `[${elements.map((element) => element ?? 'null').join(',')}]`;
}

export function objectOf(members: Iterable<readonly [key: string, value: Json | undefined]>): Json {
  const present = [...members].filter(([, value]) => value !== undefined);
  return `{${present.map(([key, value]) => `${JSON.stringify(key)}:${value}`).join(',')}}`;
}

export function notUtf8(): Failure {
  return new Failure(
    'encoding',
    'these bytes are not UTF-8. Name the encoding, as in --encoding windows-1252 or --encoding utf-16le.',
  );
}
