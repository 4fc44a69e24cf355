import { isUtf8 } from 'node:buffer';
import { Failure, toFailure } from '../core/errors.ts';
import { limits, pastLimit } from '../core/limits.ts';
import { didYouMean } from '../core/nearest.ts';
import { say, warn } from '../core/stderr.ts';
import { counted, excerpt } from '../core/text.ts';
import type { Lines } from '../engine/batch.ts';
import type { Origin } from '../engine/item.ts';
import { numberText } from '../json/exact.ts';
import { Byte } from '../json/scan.ts';
import { notUtf8 } from '../json/text.ts';
import { checkHeader, countTitleRows, findDelimiter, isPadded, namesOf } from './csv-layout.ts';
import { type Dialect, isBlank, parseRows, type TableRow } from './csv-rows.ts';
import { LineBuilder } from './line-builder.ts';
import type { ReadOptions } from './options.ts';
import { problemLine } from './problem.ts';
import { type Chunks, wholeLines } from './whole-lines.ts';

type TableOptions = Partial<ReadOptions>;

export async function* readTable(chunks: Chunks, origin: Origin, options: TableOptions): AsyncGenerator<Lines> {
  const reader = new TableReader(origin, options);
  try {
    for await (const block of wholeLines(chunks)) {
      const readable = readablePart(block);
      yield* reader.read(block.toString('utf8', 0, readable), false);
      if (readable < block.length) throw notUtf8();
    }
    yield* reader.read('', true);
  } catch (error) {
    throw toFailure(error).at(undefined, `${origin.name}:${reader.line}`);
  }
}

/** The length of the lines before the first that is not UTF-8. A zero byte is a sign of UTF-16. */
function readablePart(block: Buffer): number {
  const isReadable = (bytes: Buffer): boolean => isUtf8(bytes) && !bytes.subarray(0, 2).includes(0);
  if (isReadable(block)) return block.length;
  let start = 0;
  while (isReadable(block.subarray(start, block.indexOf('\n', start)))) start = block.indexOf('\n', start) + 1;
  return start;
}

/** Within a quoted cell that is still open, lines and delimiters would mislead. */
function hasTwoRows(table: string): boolean {
  const isInQuotes = /[,;|\t\n]"/.test(table) && table.split('"').length % 2 === 0;
  return table.trim().includes('\n') && !isInQuotes;
}

class TableReader {
  line = 1;
  private readonly output = new LineBuilder();
  private pending = '';
  private hasRepeatedHeader = false;
  /** A row that spans many blocks is parsed again only each time it has doubled. */
  private parseAt = 0;
  private dialect: Dialect | undefined;
  private columns: { label: Buffer; name: string; isNumber: boolean; isNamed: boolean }[] | undefined;

  constructor(
    private readonly origin: Origin,
    private readonly options: TableOptions,
  ) {}

  *read(text: string, isLast: boolean): Generator<Lines> {
    this.pending += text;
    if (this.pending.length < this.parseAt && !isLast) return;
    this.dialect ??= this.findDialect(isLast);
    if (!this.dialect) return;
    const { rows, rest, nextLine } = parseRows(this.pending, this.dialect, this.line, isLast);
    const body = this.columns ? rows : this.takeHeader(rows);
    this.pending = rest;
    this.parseAt = rest.length > 2 ** 16 ? rest.length * 2 : 0;
    this.line = nextLine;
    // Spreadsheets save rows of nothing but delimiters. A one-column table has no such rows.
    const filled = body.filter(
      (row) => row.problem || this.columns?.length === 1 || row.cells.some((cell) => cell !== ''),
    );
    if (filled.length > 0) {
      for (const row of filled) this.writeRecord(row);
      const bytes = this.output.take();
      yield { kind: 'lines', bytes, origin: this.origin, numbers: new Uint32Array(filled.map((row) => row.line)) };
    }
    if (rest.length > limits.maxLine)
      throw pastLimit('maxLine', 'this row, which may have a quote that is never closed,');
  }

  /** Nothing until there is a line after the header, which tells a header from a title. */
  private findDialect(isLast: boolean): Dialect | undefined {
    const { skipLines = 0, delimiter, format } = this.options;
    const text = this.pending.replace(/^\ufeff/, '');
    const newline = text.indexOf('\n') === text.length - 1 && /\r[^\n]/.test(text) ? '\r' : '\n';
    const [excelHint = '', hinted] = /^"?sep=(.)"?\r?[\r\n]/.exec(text) ?? [];
    const skipped = text.split(newline, Math.max(skipLines, excelHint ? 1 : 0));
    const table = text.slice(
      skipped.reduce((length, line) => length + line.length + 1, 0),
      newline === '\r' ? -1 : undefined,
    );
    if (!isLast && newline === '\n' && table.length < 2 ** 20 && !hasTwoRows(table)) return undefined;
    this.pending = table;
    this.line += skipped.length;
    const found = delimiter ?? hinted ?? findDelimiter(table, newline, format === 'tsv' ? '\t' : ',');
    return { newline, delimiter: found, isPadded: isPadded(table, found), literalQuotes: this.options.literalQuotes };
  }

  private takeHeader(rows: TableRow[]): TableRow[] {
    const { skipLines } = this.options;
    const start =
      skipLines === undefined ? countTitleRows(rows, this.line - 1) : rows.findIndex((row) => !isBlank(row));
    const header = rows[start];
    if (!header) return [];
    this.line = header.line;
    if (header.problem) throw new Failure('csv', header.problem);
    if (skipLines === undefined) checkHeader(rows.slice(start, start + 100));
    if (!rows.slice(0, start).every(isBlank)) {
      say(`${this.origin.name}: line ${header.line} is the header; what stands above it is taken for a title.`);
    }
    const names = namesOf(header);
    const numbers = (this.options.numbers ?? []).map((wanted) =>
      names.includes(wanted) ? wanted : (names.find((name) => name.toLowerCase() === wanted.toLowerCase()) ?? wanted),
    );
    const unknown = numbers.find((name) => !names.includes(name));
    if (unknown)
      throw new Failure('csv', `--numbers names "${unknown}", which is not a column.${didYouMean(unknown, names)}`);
    this.columns = names.map((name, index) => ({
      name,
      label: Buffer.from(`${JSON.stringify(name)}:`),
      isNumber: numbers.includes(name),
      isNamed: header.cells[index].trim() !== '',
    }));
    return rows.slice(start + 1);
  }

  private writeRecord({ cells, line, problem }: TableRow): void {
    const { output } = this;
    const start = output.length;
    const columns = this.columns ?? [];
    try {
      if (problem) throw new Failure('csv', problem);
      if (cells.length !== columns.length) this.checkWidth(cells);
      if (columns.length > 1 && cells[1] === columns[1].name) this.noteRepeatedHeader(cells, line);
      output.byte(Byte.OpenBrace);
      for (let index = 0; index < columns.length; index++) {
        const { label, name, isNumber, isNamed } = columns[index];
        const cell = cells[index];
        if (!isNamed && !cell) continue;
        if (output.length > start + 1) output.byte(Byte.Comma);
        output.literal(label);
        if (isNumber) output.text(this.toNumber(cell, name));
        else output.string(cell);
      }
      output.byte(Byte.CloseBrace);
    } catch (error) {
      output.length = start;
      output.text(problemLine(this.origin, toFailure(error), cells.join(this.dialect?.delimiter)));
    }
    output.byte(Byte.LineFeed);
  }

  private noteRepeatedHeader(cells: string[], line: number): void {
    if (this.hasRepeatedHeader || !this.columns?.every(({ name }, index) => cells[index]?.trim() === name)) return;
    this.hasRepeatedHeader = true;
    warn(
      `${this.origin.name}:${line} repeats the header, and is read as a record. Name files instead of joining them.`,
    );
  }

  /** Empty cells past the last named column, or their lack, change nothing. */
  private checkWidth(cells: string[]): void {
    const columns = this.columns ?? [];
    if (
      cells.slice(columns.length).every((cell) => cell === '') &&
      !columns.slice(cells.length).some((column) => column.isNamed)
    )
      return;
    const advice =
      cells.length > columns.length
        ? ` Quote cells that hold "${this.dialect?.delimiter}", or check --delimiter and --skip-lines.`
        : '';
    throw new Failure(
      'csv',
      `this row has ${counted(cells.length, 'cell')}, but the header has ${columns.length} columns.${advice}`,
    );
  }

  private toNumber(written: string, name: string): string {
    const cell = written.replace('\u2212', '-');
    if (cell.trim() === '') return 'null';
    const { decimal } = this.options;
    const isComma = decimal === ',';
    // Where semicolons separate the cells, 1.234 is as likely to be a thousand.
    const isDoubtful = !decimal && this.dialect?.delimiter === ';' && /^\s*-?[1-9]\d{0,2}\.\d{3}\s*$/.test(cell);
    const grouping = isComma
      ? /^\s*[+-]?\d{1,3}(?:[.\s]\d{3})+(?:,\d*)?\s*$/
      : /^\s*[+-]?\d{1,3}(?:[,\s]\d{3})+(?:\.\d*)?\s*$/;
    const plain = decimal && grouping.test(cell) ? cell.replace(isComma ? /[.\s]/g : /[,\s]/g, '') : cell;
    const number = isComma ? !plain.includes('.') && numberText(plain.replace(',', '.')) : numberText(plain);
    if (number && !isDoubtful) return number;
    const advice = /^[\s\d+-]*[.,\s][\s\d.,]*$/.test(cell)
      ? ' Say which is the decimal mark: --decimal , for a decimal comma, or --decimal . for a point.'
      : '';
    throw new Failure(
      'csv',
      `"${excerpt(cell, 40)}" in column ${name} is ${isDoubtful ? 'an ambiguous' : 'not a'} number.${advice}`,
    );
  }
}
