import { type Failure, toFailure } from '../core/errors.ts';
import { didYouMean } from '../core/nearest.ts';
import { warn } from '../core/stderr.ts';
import { type Batch, bytesOf, splitLines } from '../engine/batch.ts';
import type { Json } from '../json/values.ts';
import { type Cells, cellsOf, columnsOf } from './cells.ts';
import { CsvWriter } from './csv-writer.ts';
import type { WriteOptions } from './options.ts';

/** Hears of a record that cannot be written. Returns whether to go on with the next. */
export type Reject = (index: number, failure: Failure) => boolean;

/** Turns records into the bytes of one file or stream. */
export interface Encoder {
  encode(batch: Batch, reject: Reject): Buffer;
  /** What closes a complete output. */
  end(): string;
}

/** Writes rows under a header that it takes from the first records. */
export interface TableWriter {
  /** Columns that are not to be flattened further. */
  readonly whole: ReadonlySet<string> | undefined;
  /** Called once, with the first records. */
  header(records: Cells[]): string;
  row(cells: Cells): string;
}

/** How many records a table waits for before it fixes its columns. */
export const HEADER_RECORDS = 1000;

export function isTabular(format: WriteOptions['format']): boolean {
  return format === 'csv' || format === 'tsv' || format === 'table';
}

/** `existing` is the start of the file that the output is appended to. */
export async function createEncoder(options: WriteOptions, existing?: string): Promise<Encoder> {
  const { format } = options;
  if (format === 'json') return jsonArray();
  if (format === 'table') {
    // The package is an ES module, whose default export a static import in the CommonJS bundle would miss.
    const [{ AlignedWriter }, widths] = await Promise.all([import('./table-writer.ts'), import('string-width')]);
    return tabular(new AlignedWriter(options.columns, widths.default), options);
  }
  if (!isTabular(format)) return { encode: bytesOf, end: () => '' };
  const layout = existing ? (await import('./csv-existing.ts')).layoutOf(existing, options) : undefined;
  return tabular(new CsvWriter(options, layout), options);
}

function textsOf(batch: Batch): Json[] {
  return batch.kind === 'lines' ? splitLines(batch.bytes) : batch.items.map((item) => item.text);
}

function jsonArray(): Encoder {
  let isEmpty = true;
  return {
    encode(batch) {
      const opening = isEmpty ? '[\n' : ',\n';
      isEmpty = false;
      return Buffer.from(opening + textsOf(batch).join(',\n'));
    },
    end: () => (isEmpty ? '[]\n' : '\n]\n'),
  };
}

/** Files that a template splits share their columns, and so their warnings. */
const warnedOf = new Set<string>();

function warnOfTypos(chosen: string[], present: string[]): void {
  const others = present.filter((name) => !chosen.includes(name));
  for (const name of chosen) {
    const hint = present.includes(name) || warnedOf.has(name) ? '' : didYouMean(name, others);
    if (!hint) continue;
    warnedOf.add(name);
    warn(`--columns: the first records have no "${name}".${hint}`);
  }
}

function tabular(writer: TableWriter, { columns = [] }: WriteOptions): Encoder {
  let isFirst = true;
  const sample = (texts: Json[]): Cells[] =>
    texts.flatMap((text) => {
      try {
        return cellsOf(text, writer.whole);
      } catch {
        return []; // It is rejected in its turn.
      }
    });
  const header = (records: Cells[]): string => {
    if (columns.length > 0) warnOfTypos(columns, columnsOf(records));
    return writer.header(records);
  };
  return {
    encode(batch, reject) {
      const texts = textsOf(batch);
      let output = isFirst ? header(sample(texts.slice(0, HEADER_RECORDS))) : '';
      isFirst = false;
      for (let index = 0; index < texts.length; index++) {
        try {
          output += writer.row(cellsOf(texts[index], writer.whole));
        } catch (error) {
          if (!reject(index, toFailure(error))) break;
        }
      }
      return Buffer.from(output);
    },
    end: () => (isFirst ? writer.header([]) : ''),
  };
}
