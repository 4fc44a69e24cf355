import Papa from 'papaparse';

export interface TableRow {
  cells: string[];
  line: number;
  problem?: string;
}

export interface Dialect {
  delimiter: string;
  newline: '\n' | '\r';
}

const QUOTE_PROBLEMS: Record<string, string> = {
  MissingQuotes: 'a quoted cell is never closed.',
  InvalidQuotes: 'a quoted cell has text after its closing quote. Write a quote inside a cell as "".',
};

export interface ParsedRows {
  rows: TableRow[];
  /** The start of a row that is not complete yet, and its line. */
  rest: string;
  nextLine: number;
}

/** Splits whole lines of text into rows, and leaves out the empty ones. */
export function parseRows(
  text: string,
  { delimiter, newline }: Dialect,
  firstLine: number,
  isLast: boolean,
): ParsedRows {
  const { data, errors, meta }: Papa.ParseResult<string[]> = new Papa.Parser({ delimiter, newline }).parse(
    text,
    0,
    !isLast,
  );
  const problems = new Map(errors.map(({ row, code }) => [row, QUOTE_PROBLEMS[code]]));
  const hasQuotes = text.includes('"');
  const rows: TableRow[] = [];
  let line = firstLine;
  data.forEach((cells, index) => {
    const last = cells.length - 1;
    if (cells[last].endsWith('\r')) cells[last] = cells[last].slice(0, -1);
    if (last > 0 || cells[0].trim() !== '') rows.push({ cells, line, problem: problems.get(index) });
    line++;
    if (hasQuotes) for (const cell of cells) if (cell.includes(newline)) line += cell.split(newline).length - 1;
  });
  return { rows, rest: isLast ? '' : text.slice(meta.cursor), nextLine: line };
}

export function isBlank({ cells }: TableRow): boolean {
  return cells.every((cell) => cell.trim() === '');
}
