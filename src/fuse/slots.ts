import type { Path } from '../core/path.ts';
import { decodeString } from '../json/decode.ts';
import { Byte, findSpecial, INVALID, skipColon, skipSpace, skipString, skipValue } from '../json/scan.ts';

/** A field that some step uses. Its place in the current line is three numbers in an array of spans. */
export class Slot {
  readonly children: Slot[] = [];
  readonly keyBytes: Buffer;
  /** `"key":` */
  readonly label: string;
  readonly labelLength: number;
  readonly path: Path;
  /** Where its key starts, in the spans. Its value's start, or ABSENT, and its value's end follow. */
  readonly span: number;

  constructor(
    readonly index: number,
    readonly parent: Slot | undefined,
    readonly key: string,
  ) {
    this.keyBytes = Buffer.from(key);
    this.label = `${JSON.stringify(key)}:`;
    this.labelLength = Buffer.byteLength(this.label);
    this.path = parent ? [...parent.path, key] : [];
    this.span = index * 3;
    parent?.children.push(this);
  }

  child(key: string): Slot | undefined {
    return this.children.find((child) => child.key === key);
  }
}

export const enum Span {
  Key = 0,
  Start = 1,
  End = 2,
  Absent = -1,
}

/** The slot of a path, which is added with its parents if it is new. The first slot is the whole record. */
export function slotFor(slots: Slot[], path: Path): Slot {
  const add = (parent: Slot | undefined, key: string): Slot =>
    slots[slots.push(new Slot(slots.length, parent, key)) - 1];
  return path.reduce((parent, key) => parent.child(key) ?? add(parent, key), slots[0] ?? add(undefined, ''));
}

export function clearSlot(spans: Int32Array, slot: Slot): void {
  spans[slot.span + Span.Start] = Span.Absent;
  for (const child of slot.children) clearSlot(spans, child);
}

/** The general reader: checks any JSON value, and notes where the slots are in it. Of repeated keys the last counts. */
export function locate(bytes: Buffer, view: DataView, start: number, slot: Slot, spans: Int32Array): number {
  const looksInside = slot.children.length > 0 && bytes[start] === Byte.OpenBrace;
  const end = looksInside
    ? locateMembers(bytes, view, start, slot, spans)
    : skipValue(bytes, view, start, slot.path.length);
  spans[slot.span + Span.Start] = start;
  spans[slot.span + Span.End] = end;
  return end;
}

function locateMembers(bytes: Buffer, view: DataView, start: number, slot: Slot, spans: Int32Array): number {
  const depth = slot.path.length + 1;
  let at = skipSpace(bytes, start + 1);
  if (bytes[at] === Byte.CloseBrace) return at + 1;
  for (;;) {
    if (bytes[at] !== Byte.Quote) return INVALID;
    const keyStart = at;
    let child: Slot | undefined;
    at = findSpecial(view, at + 1);
    if (bytes[at] === Byte.Quote) {
      child = childSpelled(slot, bytes, keyStart + 1, at++);
    } else {
      at = skipString(bytes, view, at);
      if (at < 0) return INVALID;
      child = slot.child(decodeString(bytes, view, keyStart, at));
    }
    at = skipColon(bytes, at);
    if (at < 0) return INVALID;
    if (child) {
      if (spans[child.span + Span.Start] !== Span.Absent) {
        clearSlot(spans, child);
        spans[REPEATS] = 1;
      }
      spans[child.span + Span.Key] = keyStart;
    }
    at = child ? locate(bytes, view, at, child, spans) : skipValue(bytes, view, at, depth);
    if (at < 0) return INVALID;
    if (bytes[at] <= Byte.Space) at = skipSpace(bytes, at);
    if (bytes[at] !== Byte.Comma) return bytes[at] === Byte.CloseBrace ? at + 1 : INVALID;
    at = bytes[at + 1] > Byte.Space ? at + 1 : skipSpace(bytes, at + 1);
  }
}

/** The record itself has no key, so that span says whether the line repeats a slot's key. */
export const REPEATS = 0;

function childSpelled({ children }: Slot, bytes: Buffer, start: number, end: number): Slot | undefined {
  for (let index = 0; index < children.length; index++) {
    const { keyBytes } = children[index];
    if (keyBytes.length !== end - start) continue;
    let matched = 0;
    while (matched < keyBytes.length && keyBytes[matched] === bytes[start + matched]) matched++;
    if (matched === keyBytes.length) return children[index];
  }
  return undefined;
}
