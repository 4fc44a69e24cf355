/** The fast reader: code made for the learned shapes. It does what `locate` does, or gives up on the line. */
import { Byte, findSpecial, skipNumber, skipString, skipValue } from '../json/scan.ts';
import type { Move, Shapes, State } from './shape-learning.ts';
import { Span } from './slots.ts';

export type ShapeReader = (bytes: Buffer, view: DataView, start: number, spans: Int32Array) => number;

/** V8 does not optimize very large functions. */
const MOST_MOVES = 160;
const MOST_MOVES_FROM_ONE_STATE = 32;
const LONGEST_LITERAL = 200;
const GIVE_UP = 'return -1;';

export function compileShapes({ start }: Shapes): ShapeReader | undefined {
  const states: State[] = [];
  const movesOf = new Map<State, Move[]>();
  const visit = (state: State): void => {
    const usable = [...state.moves.values()].filter((move) => move.literal.length <= LONGEST_LITERAL);
    const moves = usable.sort((a, b) => b.count - a.count).slice(0, MOST_MOVES_FROM_ONE_STATE);
    states.push(state);
    movesOf.set(state, moves);
    for (const { target } of moves) if (target && !movesOf.has(target) && states.length <= MOST_MOVES) visit(target);
  };
  visit(start);
  if (states.length > MOST_MOVES || [...movesOf.values()].flat().length > MOST_MOVES) return undefined;

  // The commonest move leads to the next case, so regular input falls straight through.
  const cases = states.map((state, index) => {
    const moves = longestFirst(movesOf.get(state) ?? []).map((move) => {
      const next = move.target ? states.indexOf(move.target) : -1;
      const jump = next === index + 1 ? '' : `state = ${next}; continue;`;
      return `if (${matchCode(move.literal)}) { ${markCode(move)} at = at + ${move.literal.length} | 0; ${next < 0 ? 'return at;' : jump} } else `;
    });
    return `case ${index}: ${valueCode(state)}\n${moves.join('\n')} ${GIVE_UP}`;
  });
  const body = `return (bytes, view, at, spans) => { let state = 0; for (;;) switch (state) {\n${cases.join('\n')} } }`;
  const parts = { findSpecial, skipString, skipNumber, skipValue };
  return new Function(...Object.keys(parts), body)(...Object.values(parts));
}

/** `,"user":` must not be tried before `,"user":{"id":`. Otherwise the order stays. */
function longestFirst(moves: Move[]): Move[] {
  const isPrefix = ({ literal }: Move): boolean =>
    moves.some((other) => other.literal.length > literal.length && other.literal.indexOf(literal) === 0);
  const prefixes = moves.filter(isPrefix).sort((a, b) => b.literal.length - a.literal.length);
  return [...moves.filter((move) => !isPrefix(move)), ...prefixes];
}

/** Compares up to eight bytes at once. The last comparison overlaps the one before it. */
function matchCode(literal: Buffer): string {
  const isAscii = literal.every((byte) => byte < 0x7f);
  const width = [isAscii ? 8 : 4, 4, 1].find((size) => size <= literal.length) ?? 1;
  const tests: string[] = [];
  for (let position = 0; position < literal.length; position += width) {
    const offset = Math.min(position, literal.length - width);
    if (width === 8) tests.push(`view.getFloat64(at + ${offset} | 0, true) === ${literal.readDoubleLE(offset)}`);
    else if (width === 4) tests.push(`view.getInt32(at + ${offset} | 0, true) === ${literal.readInt32LE(offset)}`);
    else tests.push(`bytes[at + ${offset} | 0] === ${literal[offset]}`);
  }
  return tests.join(' && ');
}

function markCode({ marks }: Move): string {
  const code = marks.map(({ slot, part, offset }) => {
    const refuseRepeat = part === Span.Key ? `if (spans[${slot.span + Span.Start}] >= 0) ${GIVE_UP} ` : '';
    return `${refuseRepeat}spans[${slot.span + part}] = at + ${offset};`;
  });
  return code.join(' ');
}

function valueCode({ kind, slot, depth }: State): string {
  if (!kind) return '';
  const skip = {
    string: `if (bytes[at] !== ${Byte.Quote}) ${GIVE_UP} at = findSpecial(view, at + 1 | 0);
      at = bytes[at] === ${Byte.Quote} ? at + 1 | 0 : skipString(bytes, view, at);`,
    number: 'at = skipNumber(bytes, at);',
    any: `${slot?.children.length ? `if (bytes[at] <= ${Byte.Space} || bytes[at] === ${Byte.OpenBrace}) ${GIVE_UP}` : ''}
      at = skipValue(bytes, view, at, ${depth});`,
  }[kind];
  return `${skip} if (at < 0) ${GIVE_UP} ${slot ? `spans[${slot.span + Span.End}] = at;` : ''}`;
}
