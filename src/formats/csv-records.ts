import { Failure, toFailure } from '../core/errors.ts';
import { counted } from '../core/text.ts';
import { Byte } from '../json/scan.ts';
import type { Literal } from '../json/workspace.ts';
import { literalOf } from '../json/workspace.ts';
import { numberOfCell } from './csv-numbers.ts';
import type { Dialect, TableRow } from './csv-rows.ts';
import { isReadable, parseRows } from './csv-rows.ts';
import { LineBuilder } from './line-builder.ts';
import type { ReadOptions } from './options.ts';

export interface Column {
  name: string;
  isNumber: boolean;
  isNamed: boolean;
}

/** All that is needed to read the rows under a header. Plain data, so that a thread can read them too. */
export interface TableLayout {
  dialect: Dialect;
  columns: Column[];
  decimal: ReadOptions['decimal'];
}

export interface Records {
  bytes: Uint8Array;
  numbers: Uint32Array;
}

export interface Guess extends Records {
  lineCount: number;
}

/** Hears of what is amiss in the rows. */
export interface RowEvents {
  /** Returns the line that holds the row's place. */
  problem(failure: Failure, raw: string): string;
  repeatedHeader(line: number): void;
}

/** Turns the rows of a table into lines of JSON. */
export class RecordWriter {
  private readonly output = new LineBuilder();
  private readonly labels: Literal[];

  constructor(readonly layout: TableLayout) {
    this.labels = layout.columns.map(({ name }) => literalOf(`,${JSON.stringify(name)}:`));
  }

  write(rows: TableRow[], events: RowEvents): Records {
    const numbers = new Uint32Array(rows.length);
    const isOneColumn = this.layout.columns.length === 1;
    let count = 0;
    for (const row of rows) {
      // Spreadsheets save rows of nothing but delimiters. A one-column table has no such rows.
      if (!row.problem && !isOneColumn && row.cells.every((cell) => cell === '')) continue;
      this.writeRecord(row, events);
      numbers[count++] = row.line;
    }
    return { bytes: this.output.take(), numbers: numbers.subarray(0, count) };
  }

  /** For a block that is taken to start with a row, at line 0. Nothing unless it holds whole and faultless rows. */
  convertAlone(block: Buffer): Guess | undefined {
    if (!isReadable(block)) return undefined;
    const { rows, rest, nextLine } = parseRows(block.toString(), this.layout.dialect, 0, false);
    if (rest !== '') return undefined;
    let isFaultless = true;
    const note = (): string => {
      isFaultless = false;
      return '';
    };
    const records = this.write(rows, { problem: note, repeatedHeader: note });
    return isFaultless ? { ...records, lineCount: nextLine } : undefined;
  }

  private writeRecord({ cells, line, problem }: TableRow, events: RowEvents): void {
    const { output, labels } = this;
    const { columns, decimal, dialect } = this.layout;
    const start = output.length;
    try {
      if (problem) throw new Failure('csv', problem);
      if (cells.length !== columns.length) this.checkWidth(cells);
      if (columns.length > 1 && cells[1] === columns[1].name && this.isHeader(cells)) events.repeatedHeader(line);
      for (let index = 0; index < columns.length; index++) {
        const { name, isNumber, isNamed } = columns[index];
        const cell = cells[index];
        if (!isNamed && !cell) continue;

        output.literal(labels[index]);
        if (isNumber) output.text(numberOfCell(cell, name, decimal, dialect.delimiter));
        else output.string(cell);
      }
      // The brace takes the place of the first comma.
      output.length = Math.max(output.length, start + 1);
      output.byte(Byte.CloseBrace);
      output.bytes[start] = Byte.OpenBrace;
    } catch (error) {
      output.length = start;
      output.text(events.problem(toFailure(error), cells.join(dialect.delimiter)));
    }
    output.byte(Byte.LineFeed);
  }

  private isHeader(cells: string[]): boolean {
    return this.layout.columns.every(({ name }, index) => cells[index]?.trim() === name);
  }

  /** Empty cells past the last named column, or their lack, change nothing. */
  private checkWidth(cells: string[]): void {
    const { columns, dialect } = this.layout;
    if (
      cells.slice(columns.length).every((cell) => cell === '') &&
      !columns.slice(cells.length).some((column) => column.isNamed)
    )
      return;
    const advice =
      cells.length > columns.length
        ? ` Quote cells that hold "${dialect.delimiter}", or check --delimiter and --skip-lines.`
        : '';
    throw new Failure(
      'csv',
      `this row has ${counted(cells.length, 'cell')}, but the header has ${columns.length} columns.${advice}`,
    );
  }
}
