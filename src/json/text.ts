/** Takes JSON text apart and puts it together, without changing how its numbers are spelled or its keys ordered. */

import { Failure } from '../core/errors.ts';
import { limits } from '../core/limits.ts';
import type { Path } from '../core/path.ts';
import { redact } from '../core/secrets.ts';
import { excerpt } from '../core/text.ts';
import { decodeString } from './decode.ts';
import { Byte, skipColon, skipSpace, skipString, skipValue } from './scan.ts';
import type { Json } from './values.ts';
import { Workspace } from './workspace.ts';

const STRING_OR_SPACE = /("[^"\\]*(?:\\.[^"\\]*)*")|\s+/g;

const scratch = new Workspace();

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

/** The usual case, checked without building the value. */
function isShortJsonLine(text: string): boolean {
  // Shorter than this, it cannot be nested past the limit.
  if (text.length > limits.maxDepth || text.includes('\r')) return false;
  return scratch.load(text) === skipValue(scratch.bytes, scratch.view, 0, 0);
}

/** What other programs and people write, where it may lie past the excerpt. Each is looked for outside strings. */
const MISTAKES: [RegExp, string][] = [
  [/[:,[]\s*-?(?:NaN|Infinity)\b/, 'NaN and Infinity are not JSON. Write null instead'],
  [/,\s*[\]}]|[\]}],\s*$/, 'a comma has nothing after it'],
  [/[\]}]\r[[{]/, 'its lines end in a bare carriage return. Add --format json'],
];

export function notJson(text: string): Failure {
  const bare = text.slice(0, 10_000).replace(STRING_OR_SPACE, (space, string) => (string ? '""' : space));
  const mistake = MISTAKES.find(([spelling]) => spelling.test(bare));
  const shown = excerpt(redact(text.slice(0, 1000)), 80);
  return new Failure('parse', `not valid JSON: ${shown}${mistake ? ` (${mistake[1]})` : ''}`);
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

/** The keys and values of an object, or the elements of an array with empty keys. */
export function childrenOf(json: Json): [key: string, value: Json][] {
  const isAscii = scratch.load(json) === json.length;
  const { bytes, view } = scratch;
  const children: [string, Json][] = [];
  eachChild(bytes, view, 0, (start, key) => {
    const end = skipValue(bytes, view, start, 0);
    children.push([key, isAscii ? json.slice(start, end) : bytes.toString('utf8', start, end)]);
    return end;
  });
  return children;
}

/** The members of any value. A list's keys are its indexes. */
export function membersOf(json: Json | undefined): [string, Json][] {
  if (json?.[0] === '[') return childrenOf(json).map(([, element], index) => [String(index), element]);
  return json?.[0] === '{' ? childrenOf(json) : [];
}

/** A template reads several fields of one record in turn. */
let lastSplit: { record: Json; members: [string, Json][] } | undefined;

export function jsonAt(record: Json, path: Path): Json | undefined {
  return path.reduce<Json | undefined>((json, key, depth) => {
    if (lastSplit?.record !== record) lastSplit = { record, members: membersOf(record) };
    return (depth === 0 ? lastSplit.members : membersOf(json)).findLast(([name]) => name === key)?.[1];
  }, record);
}

export function keysOf(object: Json): string[] {
  scratch.load(object);
  const { bytes, view } = scratch;
  const keys: string[] = [];
  eachChild(bytes, view, 0, (start, key) => {
    keys.push(key);
    return skipValue(bytes, view, start, 0);
  });
  return keys;
}

export function elementsOf(array: Json): Json[] {
  return childrenOf(array).map(([, element]) => element);
}

export function arrayOf(elements: (Json | undefined)[]): Json {
  return `[${elements.map((element) => element ?? 'null').join(',')}]`;
}

export function objectOf(members: Iterable<readonly [key: string, value: Json | undefined]>): Json {
  return withMembers('{}', members);
}

/** Adds members at the end of an object, and leaves the rest of its text alone. */
export function withMembers(object: Json, members: Iterable<readonly [key: string, value: Json | undefined]>): Json {
  let text = object.slice(0, -1);
  let comma = text.trimEnd().length > 1 ? ',' : '';
  for (const [key, value] of members) {
    if (value === undefined) continue;
    text += `${comma}${JSON.stringify(key)}:${value}`;
    comma = ',';
  }
  return `${text}}`;
}

export function notUtf8(): Failure {
  return new Failure(
    'encoding',
    'these bytes are not UTF-8. Name the encoding, as in --encoding windows-1252 or --encoding utf-16le.',
  );
}
