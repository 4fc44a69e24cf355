import { Failure } from '../core/errors.ts';
import { type Cells, columnsOf, parentsOf } from './cells.ts';
import type { WriteOptions } from './options.ts';
import type { TableWriter } from './write.ts';

export interface Layout {
  delimiter: string;
  newline: string;
  columns: string[];
}

const FORMULA = /^(?:\s*[=+@-]|[\t\r])/;
const SIGNED_NUMBER = /^\s*[+-][\d .,]*(?:[eE][+-]?\d+)?%?$/;
/** Any cell that needs quotes or might be a formula, with the usual delimiters. */
const SUSPECT = /[",;|\t\r\n]|^[\s=+@-]|\s$/;

export class CsvWriter implements TableWriter {
  whole: ReadonlySet<string> | undefined;
  private readonly layout: Layout;
  private known: Set<string> | undefined;

  constructor(
    private readonly options: WriteOptions,
    private readonly existing: Layout | undefined,
  ) {
    const delimiter = options.delimiter ?? (options.format === 'tsv' ? '\t' : ',');
    this.layout = existing ?? { delimiter, newline: '\n', columns: options.columns ?? [] };
    this.whole = new Set(this.layout.columns);
  }

  header(records: Cells[]): string {
    const { layout } = this;
    if (this.existing) return '';
    if (!this.options.columns) layout.columns = columnsOf(records);
    // A column that began as null takes a later object whole.
    const parents = parentsOf(layout.columns);
    this.whole = new Set(layout.columns.filter((name) => !parents.has(name)));
    return layout.columns.length > 0 ? this.line((name) => name) : '';
  }

  row(cells: Cells): string {
    let written = 0;
    const line = this.line((name) => {
      const cell = cells.get(name);
      if (cell !== undefined) written++;
      return cell;
    });
    if (written < cells.size || this.options.columns) this.checkNothingIsDropped(cells);
    return line;
  }

  private checkNothingIsDropped(cells: Cells): void {
    this.known ??= new Set(this.layout.columns);
    for (const [name, cell] of cells) {
      if (cell === undefined || this.known.has(name) || this.options.columns?.includes(name) === false) continue;
      throw new Failure(
        'csv',
        `"${name}" is a new column that the header lacks. List the columns to write with --columns.`,
      );
    }
  }

  private line(cellOf: (name: string) => string | undefined): string {
    const { columns, delimiter, newline } = this.layout;
    let line = '';
    for (let index = 0; index < columns.length; index++) {
      const cell = cellOf(columns[index]) ?? '';
      line += (index > 0 ? delimiter : '') + (SUSPECT.test(cell) || this.options.delimiter ? this.escaped(cell) : cell);
    }
    return (line || '""') + newline;
  }

  private escaped(cell: string): string {
    const isFormula = !this.options.keepFormulas && FORMULA.test(cell) && !SIGNED_NUMBER.test(cell);
    const text = isFormula ? `'${cell}` : cell;
    // A reader that expects another delimiter would find a formula there, or more columns than one.
    const splitsBadly = (this.layout.columns.length === 1 ? /[,;|\t]/ : /[,;\t][=+@-]/).test(text);
    return splitsBadly || /["\r\n]|^\s|\s$/.test(text) || text.includes(this.layout.delimiter)
      ? `"${text.replaceAll('"', '""')}"`
      : text;
  }
}
