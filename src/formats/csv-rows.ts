import { isUtf8 } from 'node:buffer';
import Papa from 'papaparse';

export interface TableRow {
  cells: string[];
  line: number;
  problem?: string;
}

export interface Dialect {
  delimiter: string;
  newline: '\n' | '\r';
  /** Spaces after a delimiter are layout, as in `a, b`. */
  isPadded?: boolean;
  literalQuotes?: boolean;
}

const QUOTE_PROBLEMS: Record<string, string> = {
  MissingQuotes: 'a quoted cell is never closed. If quotes are plain text here, add --literal-quotes.',
  InvalidQuotes:
    'a quoted cell has text after its closing quote. Write a quote inside a cell as "", or add --literal-quotes.',
};

export interface ParsedRows {
  rows: TableRow[];
  /** The start of a row that is not complete yet, and its line. */
  rest: string;
  nextLine: number;
}

/** Splits whole lines of text into rows, and leaves out the empty ones. */
export function parseRows(
  written: string,
  { delimiter, newline, isPadded, literalQuotes }: Dialect,
  firstLine: number,
  isLast: boolean,
): ParsedRows {
  const text = isPadded ? written.replace(paddingAfter(delimiter), '$1') : written;
  const { data, errors, meta }: Papa.ParseResult<string[]> = new Papa.Parser({
    delimiter,
    newline,
    // Its "fast" mode ignores quotes, and is the slower one.
    fastMode: literalQuotes === true,
  }).parse(text, 0, !isLast);
  const problems = new Map(errors.map(({ row, code }) => [row, QUOTE_PROBLEMS[code]]));
  const hasQuotes = text.includes('"');
  const hasBreaksInCells = hasQuotes && (isLast || occurrences(newline, text) !== data.length);
  const rows: TableRow[] = [];
  let line = firstLine;
  let lines: string[] | undefined;
  /** The parser does not say whether a cell was quoted, which makes a blank or a final return part of the data. */
  const rowEndsIn = (ending: RegExp): boolean => {
    lines ??= hasQuotes ? text.split(newline) : [];
    return ending.test(lines[line - firstLine - 1]?.slice(-3) ?? '');
  };
  data.forEach((cells, index) => {
    const start = line++;
    if (hasBreaksInCells) for (const cell of cells) if (cell.includes(newline)) line += cell.split(newline).length - 1;
    const last = cells.length - 1;
    if (cells[last].endsWith('\r') && !rowEndsIn(/\r"\r?$/)) cells[last] = cells[last].slice(0, -1);
    if (last > 0 || cells[0].trim() !== '' || problems.has(index) || rowEndsIn(/"\r?$/))
      rows.push({ cells, line: start, problem: problems.get(index) });
  });
  return { rows, rest: isLast ? '' : text.slice(meta.cursor), nextLine: line };
}

/** Matches the spaces at the start of a cell, and takes a quoted cell along so that nothing inside it matches. */
function paddingAfter(delimiter: string): RegExp {
  return new RegExp(`(?<=^|[\\r\\n${delimiter}]) *("[^"]*(?:""[^"]*)*"?)?`, 'g');
}

export function isBlank({ cells }: TableRow): boolean {
  return cells.every((cell) => cell.trim() === '');
}

function occurrences(sign: string, text: string): number {
  let count = 0;
  for (let at = text.indexOf(sign); at >= 0; at = text.indexOf(sign, at + 1)) count++;
  return count;
}

/** A zero byte at the start is a sign of UTF-16. */
export function isReadable(bytes: Buffer): boolean {
  return isUtf8(bytes) && !bytes.subarray(0, 2).includes(0);
}
