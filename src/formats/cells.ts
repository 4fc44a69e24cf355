import { Failure } from '../core/errors.ts';
import { decodeString } from '../json/decode.ts';
import { Byte, skipSpace, skipValue } from '../json/scan.ts';
import { eachChild } from '../json/text.ts';
import type { Json } from '../json/values.ts';
import { Workspace } from '../json/workspace.ts';

/** A record's values by column. Null is nothing. */
export type Cells = Map<string, string | undefined>;

const scratch = new Workspace();

/** Flattens objects to `a.b`, except those that `whole` names. Lists, and numbers, stay as their JSON text. */
export function cellsOf(record: Json, whole?: ReadonlySet<string>): Cells {
  const length = scratch.load(record);
  const { bytes, view } = scratch;
  const slice = (start: number, end: number): string =>
    length === record.length ? record.slice(start, end) : bytes.toString('utf8', start, end);
  const cells: Cells = new Map();
  const visit = (start: number, name: string | undefined): number => {
    const first = bytes[start];
    const isEmpty = first === Byte.OpenBrace && bytes[skipSpace(bytes, start + 1)] === Byte.CloseBrace;
    if (first === Byte.OpenBrace && (name === undefined || !(isEmpty || whole?.has(name)))) {
      return eachChild(bytes, view, start, (valueStart, key) =>
        visit(valueStart, name === undefined ? key : `${name}.${key}`),
      );
    }
    const end = skipValue(bytes, view, start, 0);
    let cell =
      first === Byte.N || isEmpty ? undefined : first === Byte.Quote ? slice(start + 1, end - 1) : slice(start, end);
    if (first === Byte.Quote && cell?.includes('\\')) cell = decodeString(bytes, view, start, end);
    const { size } = cells;
    if (cells.set(name ?? 'value', cell).size === size)
      throw new Failure('csv', `two fields would both be the column "${name}".`);
    return end;
  };
  visit(0, undefined);
  return cells;
}

/** The columns of some records. A null where others have an object is not a column of its own. */
export function columnsOf(records: Cells[]): string[] {
  const filled = new Map<string, boolean>();
  for (const cells of records)
    for (const [name, cell] of cells) if (!filled.get(name)) filled.set(name, cell !== undefined);
  const names = [...filled.keys()];
  const parents = parentsOf(names);
  return names.filter((name) => filled.get(name) || !parents.has(name));
}

/** `a` and `a.b` for the column `a.b.c`. */
export function parentsOf(columns: string[]): Set<string> {
  return new Set(columns.flatMap((name) => [...name.matchAll(/\./g)].map(({ index }) => name.slice(0, index))));
}
