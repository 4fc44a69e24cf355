/**
 * Learns how the lines of an input are laid out. A line is values with literal text between them. Each value's
 * path is a state, and each literal seen after it is a move to the next, so optional and reordered keys add
 * moves rather than whole shapes.
 */
import { Byte, skipValue } from '../json/scan.ts';
import { eachChild } from '../json/text.ts';
import { type Slot, Span } from './slots.ts';

export type ValueKind = 'string' | 'number' | 'any';

export interface State {
  kind?: ValueKind;
  slot?: Slot;
  depth: number;
  moves: Map<string, Move>;
}

export interface Move {
  literal: Buffer;
  /** The spans that start or end inside the literal. */
  marks: { slot: Slot; part: Span; offset: number }[];
  /** Nothing when the literal ends the record. */
  target?: State;
  count: number;
}

/** Deeper objects are left to the general reader, as one value. */
const DEEPEST = 4;

export class Shapes {
  readonly start: State = { depth: 0, moves: new Map() };
  private readonly states = new Map<string, State>();

  constructor(private readonly root: Slot) {}

  /** The line must be a valid JSON object. */
  learn(bytes: Buffer, view: DataView, lineStart: number): void {
    let state = this.start;
    let literalStart = lineStart;
    let marks: Move['marks'] = [];
    const mark = (slot: Slot | undefined, part: Span, at: number): void => {
      if (slot) marks.push({ slot, part, offset: at - literalStart });
    };
    const move = (end: number, target?: State): void => {
      const text = bytes.toString('latin1', literalStart, end);
      const known = state.moves.get(text) ?? { literal: Buffer.from(text, 'latin1'), marks, target, count: 0 };
      known.count++;
      state.moves.set(text, known);
      marks = [];
    };
    const visit = (start: number, name: string, slot: Slot | undefined, depth: number): number => {
      mark(slot, Span.Start, start);
      if (bytes[start] === Byte.OpenBrace && depth < DEEPEST) {
        const end = eachChild(bytes, view, start, (valueStart, key, keyStart) => {
          mark(slot?.child(key), Span.Key, keyStart);
          return visit(valueStart, `${name}${JSON.stringify(key)}`, slot?.child(key), depth + 1);
        });
        mark(slot, Span.End, end);
        return end;
      }
      const target = this.states.get(name) ?? { kind: kindAt(bytes, start), slot, depth, moves: new Map() };
      if (target.kind !== kindAt(bytes, start)) target.kind = 'any';
      this.states.set(name, target);
      move(start, target);
      state = target;
      literalStart = skipValue(bytes, view, start, depth);
      return literalStart;
    };
    move(visit(lineStart, '', this.root, 0));
  }
}

function kindAt(bytes: Buffer, at: number): ValueKind {
  if (bytes[at] === Byte.Quote) return 'string';
  return bytes[at] <= Byte.Nine ? 'number' : 'any';
}
