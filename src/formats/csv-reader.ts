import { Failure, toFailure } from '../core/errors.ts';
import { limits, pastLimit } from '../core/limits.ts';
import { didYouMean } from '../core/nearest.ts';
import { say, warn } from '../core/stderr.ts';
import { workAhead } from '../core/work-ahead.ts';
import type { Lines } from '../engine/batch.ts';
import type { Origin } from '../engine/item.ts';
import { notUtf8 } from '../json/text.ts';
import { RowGuesser } from './csv-guesser.ts';
import { checkHeader, countTitleRows, findDelimiter, isPadded, namesOf } from './csv-layout.ts';
import type { Guess, Records } from './csv-records.ts';
import { RecordWriter } from './csv-records.ts';
import { type Dialect, isBlank, isReadable, parseRows, type TableRow } from './csv-rows.ts';
import type { ReadOptions } from './options.ts';
import { problemLine } from './problem.ts';
import { type Chunks, wholeLines } from './whole-lines.ts';

type TableOptions = Partial<ReadOptions>;

export async function* readTable(chunks: Chunks, origin: Origin, options: TableOptions): AsyncGenerator<Lines> {
  const reader = new TableReader(origin, options);
  const guesser = new RowGuesser();
  const begin = async (block: Buffer) => ({ block, guess: await guesser.guess(block, reader.writer) });
  try {
    for await (const { block, guess } of workAhead(wholeLines(chunks), begin, () => guesser.room)) {
      const isRight = guess !== undefined && reader.isBetweenRows;
      guesser.note(isRight);
      yield* isRight ? reader.accept(guess) : reader.readBytes(block);
    }
    yield* reader.read('', true);
  } catch (error) {
    throw toFailure(error).at(undefined, `${origin.name}:${reader.line}`);
  } finally {
    guesser.close();
  }
}

/** The length of the lines before the first that is not UTF-8.  */
function readablePart(block: Buffer): number {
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
  /** There once the header has been read. */
  writer: RecordWriter | undefined;
  private pending = '';
  private hasRepeatedHeader = false;
  /** A row that spans many blocks is parsed again only each time it has doubled. */
  private parseAt = 0;
  private dialect: Dialect | undefined;

  constructor(
    private readonly origin: Origin,
    private readonly options: TableOptions,
  ) {}

  get isBetweenRows(): boolean {
    return this.pending === '';
  }

  *accept({ bytes, numbers, lineCount }: Guess): Generator<Lines> {
    const first = this.line;
    this.line += lineCount;
    yield* this.linesOf({ bytes, numbers: numbers.map((number) => first + number) }, true);
  }

  *readBytes(block: Buffer): Generator<Lines> {
    const readable = readablePart(block);
    yield* this.read(block.toString('utf8', 0, readable), false);
    if (readable < block.length) throw notUtf8();
  }

  *read(text: string, isLast: boolean): Generator<Lines> {
    this.pending += text;
    if (this.pending.length < this.parseAt && !isLast) return;
    this.dialect ??= this.findDialect(isLast);
    if (!this.dialect) return;
    const { rows, rest, nextLine } = parseRows(this.pending, this.dialect, this.line, isLast);
    const body = this.writer ? rows : this.takeHeader(rows, this.dialect);
    this.pending = rest;
    this.parseAt = rest.length > 2 ** 16 ? rest.length * 2 : 0;
    this.line = nextLine;
    const records = this.writer?.write(body, {
      problem: (failure, raw) => problemLine(this.origin, failure, raw),
      repeatedHeader: (line) => this.warnOfHeader(line),
    });
    if (records) yield* this.linesOf(records, !this.origin.problems?.size);
    if (rest.length > limits.maxLine)
      throw pastLimit('maxLine', 'this row, which may have a quote that is never closed,');
  }

  private *linesOf({ bytes: { buffer, byteOffset, length }, numbers }: Records, isChecked: boolean): Generator<Lines> {
    if (length > 0)
      yield { kind: 'lines', bytes: Buffer.from(buffer, byteOffset, length), origin: this.origin, numbers, isChecked };
  }

  private warnOfHeader(line: number): void {
    if (!this.hasRepeatedHeader)
      warn(
        `${this.origin.name}:${line} repeats the header, and is read as a record. Name files instead of joining them.`,
      );
    this.hasRepeatedHeader = true;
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

  private takeHeader(rows: TableRow[], dialect: Dialect): TableRow[] {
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
    const columns = names.map((name, index) => ({
      name,
      isNumber: numbers.includes(name),
      isNamed: header.cells[index].trim() !== '',
    }));
    this.writer = new RecordWriter({ dialect, columns, decimal: this.options.decimal });
    return rows.slice(start + 1);
  }
}
