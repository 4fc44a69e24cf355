import { Failure } from '../core/errors.ts';
import { decode } from '../json/decode.ts';
import { edited } from '../json/edit.ts';
import { Byte, skipSpace } from '../json/scan.ts';
import { type Json, stringify, valueAt } from '../json/values.ts';
import type { Literal } from '../json/workspace.ts';
import { byteLength, Workspace } from '../json/workspace.ts';
import { clearSlot, locate, REPEATS, type Slot, Span } from './slots.ts';

/**
 * The record that pure steps are working on, as bytes. They decode only the fields that they read, and edit the
 * text in place, so whatever no step computed stays as it was spelled.
 */
export class Row extends Workspace {
  readonly spans: Int32Array;
  /** The record: in the input until a step changes it, then at or after `outputEnd`. */
  start = 0;
  end = 0;
  outputEnd = 0;
  /** The spans describe an older text. */
  stale = false;
  /** Per slot: whether any record had it, and the first that did not. */
  readonly seen: Uint8Array;
  readonly samples: (Json | undefined)[] = [];
  private building = 0;
  private builtEnd = 0;

  constructor(readonly slots: Slot[]) {
    super();
    this.spans = new Int32Array(slots.length * 3);
    this.seen = new Uint8Array(slots.length);
  }

  clearSpans(): void {
    const { spans } = this;
    spans[REPEATS] = 0;
    for (let at = Span.Start; at < spans.length; at += 3) spans[at] = Span.Absent;
    this.stale = false;
  }

  /** Finds the slots in the text at `start`. Returns its end, or INVALID. */
  scan(): number {
    this.clearSpans();
    return locate(this.bytes, this.view, this.start, this.slots[0], this.spans);
  }

  refresh(): void {
    if (!this.stale) return;
    this.bytes[this.end] = Byte.LineFeed;
    this.scan();
  }

  text(): Json {
    return this.bytes.toString('utf8', this.start, this.end);
  }

  get(slot: Slot): unknown {
    const start = this.spans[slot.span + Span.Start];
    if (start < 0) return this.getIndirectly(slot);
    this.seen[slot.index] = 1;
    return decode(this.bytes, this.view, start, this.spans[slot.span + Span.End]);
  }

  /** `tags.length` and `tags[0]` have no span, because their parent is no object. */
  private getIndirectly(slot: Slot): unknown {
    const parent = this.nearestPresent(slot);
    const value = this.isObject(parent) ? undefined : valueAt(this.get(parent), slot.path.slice(parent.path.length));
    if (value !== undefined) this.seen[slot.index] = 1;
    else this.samples[slot.index] ??= this.text();
    return value;
  }

  json(slot: Slot): Json | undefined {
    const start = this.spans[slot.span + Span.Start];
    if (start < 0) return stringify(this.getIndirectly(slot));
    this.seen[slot.index] = 1;
    return this.bytes.toString('utf8', start, this.spans[slot.span + Span.End]);
  }

  replace(json: Json | undefined): void {
    if (json === undefined) throw new Failure('undefined', 'the result is undefined, which cannot be a record.');
    const length = byteLength(json);
    this.reserve(this.outputEnd + length);
    this.start = this.outputEnd;
    this.end = this.putText(this.start, json, length);
    this.stale = true;
  }

  /** Setting a field to undefined removes it. */
  set(slot: Slot, json: Json | undefined): void {
    this.refresh();
    const { spans } = this;
    const present = this.nearestPresent(slot);
    if (json === undefined) {
      if (present === slot) this.omit(slot);
    } else if (present === slot) {
      this.overwrite(slot, json);
    } else if (present === slot.parent && this.isObject(present)) {
      this.own();
      const brace = spans[present.span + Span.End] - 1;
      const comma = skipSpace(this.bytes, spans[present.span + Span.Start] + 1) < brace ? 1 : 0;
      const { labelLength } = slot;
      const length = byteLength(json);
      this.resize(brace, brace, comma + labelLength + length);
      this.bytes[brace] = Byte.Comma;
      spans[slot.span + Span.Key] = brace + comma;
      spans[slot.span + Span.Start] = this.putText(brace + comma, slot.label, labelLength);
      spans[slot.span + Span.End] = this.putText(spans[slot.span + Span.Start], json, length);
      this.stale = slot.children.length > 0;
    } else {
      this.overwrite(present, edited(this.json(present), slot.path, present.path.length, json));
    }
  }

  omit(slot: Slot): void {
    this.refresh();
    const { spans } = this;
    const present = this.nearestPresent(slot);
    if (present !== slot) {
      if (this.getIndirectly(slot) === undefined || this.bytes[spans[present.span + Span.Start]] !== Byte.OpenBracket)
        return;
      this.overwrite(present, edited(this.json(present), slot.path, present.path.length, undefined));
      return;
    }
    this.seen[slot.index] = 1;
    this.own();
    const { bytes } = this;
    let start = spans[slot.span + Span.Key];
    let end = skipSpace(bytes, spans[slot.span + Span.End]);
    if (bytes[end] === Byte.Comma) {
      end = skipSpace(bytes, end + 1);
    } else {
      while (bytes[start - 1] <= Byte.Space) start--;
      if (bytes[start - 1] === Byte.Comma) start--;
    }
    clearSlot(spans, slot);
    this.resize(start, end, 0);
    // An earlier member with the same key must not come to light.
    this.stale = spans[REPEATS] === 1;
    if (this.stale) this.omit(slot);
  }

  /** Starts an object that will replace the record, which stays readable until `finishObject`. */
  beginObject(): void {
    this.building = Math.max(this.outputEnd, this.end + 1);
    this.builtEnd = this.building;
  }

  copyMember(label: Literal, slot: Slot): void {
    const start = this.spans[slot.span + Span.Start];
    if (start < 0) {
      this.addMember(label, this.json(slot));
    } else {
      this.seen[slot.index] = 1;
      this.builtEnd = this.append(this.putLabel(label, 0), start, this.spans[slot.span + Span.End]);
    }
  }

  addMember(label: Literal, json: Json | undefined): void {
    if (json === undefined) return;
    const length = byteLength(json);
    this.builtEnd = this.putText(this.putLabel(label, length), json, length);
  }

  finishObject(): void {
    this.reserve(this.builtEnd + 2);
    this.start = this.building;
    this.end = Math.max(this.builtEnd, this.building + 1) + 1;
    this.bytes[this.start] = Byte.OpenBrace;
    this.bytes[this.end - 1] = Byte.CloseBrace;
    this.stale = true;
  }

  private putLabel(label: Literal, room: number): number {
    this.reserve(this.builtEnd + 1 + label.length + room);
    this.bytes[this.builtEnd] = Byte.Comma;
    return this.putLiteral(this.builtEnd + 1, label);
  }

  private nearestPresent(slot: Slot): Slot {
    let present = slot;
    while (this.spans[present.span + Span.Start] < 0 && present.parent) present = present.parent;
    return present;
  }

  private isObject(slot: Slot): boolean {
    return this.bytes[this.spans[slot.span + Span.Start]] === Byte.OpenBrace;
  }

  private overwrite(slot: Slot, json: Json): void {
    this.own();
    const start = this.spans[slot.span + Span.Start];
    const length = byteLength(json);
    this.resize(start, this.spans[slot.span + Span.End], length);
    this.putText(start, json, length);
    this.stale = slot.children.length > 0;
  }

  /** Moves the record from the input to the output, where it can grow. */
  private own(): void {
    if (this.start >= this.outputEnd) return;
    const distance = this.outputEnd - this.start;
    this.end = this.append(this.outputEnd, this.start, this.end);
    this.start = this.outputEnd;
    this.shiftSpans(Span.Absent, distance);
  }

  /** Makes a stretch of the record `length` bytes long. */
  private resize(start: number, end: number, length: number): void {
    const growth = length - (end - start);
    this.reserve(this.end + growth);
    if (this.end - end === 1) this.bytes[end + growth] = this.bytes[end];
    else if (growth !== 0) this.bytes.copyWithin(end + growth, end, this.end);
    this.end += growth;
    this.shiftSpans(start, growth);
  }

  private shiftSpans(past: number, distance: number): void {
    const { spans } = this;
    for (let at = Span.Start; at < spans.length; at++) if (spans[at] > past) spans[at] += distance;
  }
}
