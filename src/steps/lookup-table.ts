import { readFile } from '../connectors/file/read-file.ts';
import type { Cancel } from '../core/cancel.ts';
import { Failure } from '../core/errors.ts';
import { formatPath, type Path } from '../core/path.ts';
import { excerpt } from '../core/text.ts';
import { splitLines } from '../engine/batch.ts';
import { recycle } from '../engine/blocks.ts';
import { nearestField } from '../expr/watch.ts';
import type { ReadOptions } from '../formats/options.ts';
import { fusionOf } from '../fuse/fusion.ts';
import { arrayOf, childrenOf, keysOf, withMembers } from '../json/text.ts';
import { type Json, textOfValue } from '../json/values.ts';
import { Holding } from './holding.ts';

/** Keys compare as text, so that 7 in a record finds "7" in a CSV file. */
function keyText(value: unknown): string | undefined {
  return value === undefined || value === null ? undefined : textOfValue(value);
}

/** Data frames write the number 7 as 7.0, and prices end in zeros. */
const withoutFinalZeros = (key: string): string => (/^-?\d+\.\d*0$/.test(key) ? key.replace(/\.?0+$/, '') : key);

export class LookupTable {
  /** Keys such as "7.0" by the number that they spell. Only a number finds them: as text, 1.10 is not 1.1. */
  private readonly spellings = new Map<string, string>();
  private firstMiss: string | undefined;
  private hasMatched = false;
  private readonly rows = new Map<string, Json | Json[]>();

  constructor(
    private readonly path: string,
    private readonly column: Path,
    private readonly match: 'first' | 'last' | 'all' | undefined,
  ) {}

  async load(options: ReadOptions, stop: Cancel): Promise<void> {
    const { path, column } = this;
    const { machine } = fusionOf((row) => row.prepare(`${row.bind(keyText)}(${row.field(column)})`));
    const holding = new Holding();
    let linesBefore = 0;
    let first: Json | undefined;
    for await (const { bytes, origin, numbers } of readFile(path, options, stop)) {
      const result = machine.run(bytes);
      for (const { index, code, message, text } of result.failures) {
        const failure = origin.problems?.get(text)?.failure ?? new Failure(code, message);
        throw failure.at(undefined, `${path}:${numbers?.[index] ?? linesBefore + index + 1}`);
      }
      linesBefore += result.lineCount;
      splitLines((result.bytes as Buffer | undefined) ?? bytes).forEach((row, index) => {
        first ??= row;
        holding.add(row.length);
        this.add((result.prepared as (string | undefined)[])[index], row);
      });
      recycle(bytes);
    }
    if (first && this.rows.size === 0)
      throw new Failure('lookup', `no row of ${path} has "${formatPath(column)}".${nearestField(first, column)}`);
  }

  find(value: unknown): Json | undefined {
    const key = keyText(value);
    if (key === undefined) return this.match === 'all' ? '[]' : undefined;
    const found =
      this.rows.get(key) ?? (typeof value === 'number' ? this.rows.get(this.spellings.get(key) ?? key) : undefined);
    if (found) this.hasMatched = true;
    else this.firstMiss ??= key;
    if (this.match === 'all') return arrayOf([found ?? []].flat());
    if (!Array.isArray(found)) return found;
    const message = `${this.path} has different rows with ${formatPath(this.column)} ${JSON.stringify(key)}. Choose with --match first, last or all.`;
    throw new Failure('lookup', message);
  }

  /** A join that never matches most often has keys that are spelled differently. */
  warning(): string | undefined {
    const [example] = this.rows.keys();
    if (this.hasMatched || this.firstMiss === undefined) return undefined;
    const known = example === undefined ? 'It has no rows' : `Its first key is "${excerpt(example, 40)}"`;
    return `no record had a match in ${this.path}. ${known}, and the first record's is "${excerpt(this.firstMiss, 40)}".`;
  }

  private add(key: string | undefined, row: Json): void {
    if (key === undefined) return;
    const plain = withoutFinalZeros(key);
    if (plain !== key) this.spellings.set(plain, key);
    const known = this.rows.get(key);
    if (known === undefined || this.match === 'last') this.rows.set(key, row);
    else if (Array.isArray(known)) known.push(row);
    else if (this.match === 'all' || (!this.match && known !== row)) this.rows.set(key, [known, row]);
  }
}

/** The record, with the fields of the row that it lacks. */
export function merged(record: Json, row: Json): Json {
  if (record[0] !== '{' || row[0] !== '{')
    throw new Failure('lookup', 'only objects can be merged. Say where the match goes with --as.');
  const keys = new Set(keysOf(record));
  return withMembers(
    record,
    childrenOf(row).filter(([key]) => !keys.has(key)),
  );
}
