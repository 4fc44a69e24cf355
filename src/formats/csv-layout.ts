/** Finds the delimiter and the header in the first lines of a table, or says why they are in doubt. */
import { Failure } from '../core/errors.ts';
import { excerpt } from '../core/text.ts';
import { numberText } from '../json/exact.ts';
import { type Dialect, isBlank, parseRows, type TableRow } from './csv-rows.ts';

const DELIMITERS = [',', ';', '\t', '|'];
const SAMPLE_LENGTH = 64 * 1024;

function sampleRows(text: string, dialect: Dialect): TableRow[] {
  return parseRows(text.slice(0, SAMPLE_LENGTH), dialect, 1, text.length <= SAMPLE_LENGTH).rows.slice(0, 100);
}

function usualWidth(rows: TableRow[]): number {
  const counts = new Map<number, number>();
  for (const { cells } of rows) counts.set(cells.length, (counts.get(cells.length) ?? 0) + 1);
  return [...counts].sort((a, b) => b[1] - a[1] || b[0] - a[0])[0]?.[0] ?? 0;
}

/** The delimiter that gives the most rows, and above all the first, the same width. `usual` wins ties. */
export function findDelimiter(text: string, newline: Dialect['newline'], usual: string): string {
  const scored = [usual, ...DELIMITERS].map((delimiter) => {
    const rows = sampleRows(text, { delimiter, newline });
    const width = usualWidth(rows);
    const splitsFirst = rows[0]?.cells.length > 1 && !rows[0].problem;
    const fitting = width > 1 ? rows.filter((row) => row.cells.length === width && !row.problem).length : 0;
    // A sign that only the values hold, such as the bar in `red|blue`, does not split a one-column table.
    const isCandidate =
      splitsFirst || delimiter === usual || (width > 2 && fitting > rows.length / 2) || rows[1]?.line > 2;
    return { delimiter, score: isCandidate ? fitting + Number(splitsFirst) / 2 + Math.min(width, 99) / 1000 : 0 };
  });
  return scored.reduce((best, next) => (next.score > best.score ? next : best)).delimiter;
}

const filledCells = (row: TableRow): number => row.cells.filter((cell) => cell.trim() !== '').length;

/** How many of the first rows are a title. Where they may be the header instead, it fails. */
export function countTitleRows(rows: TableRow[], linesSkipped: number): number {
  const width = usualWidth(rows.slice(0, 100));
  const isTitle = (row: TableRow): boolean => isBlank(row) || (width > 1 && filledCells(row) === 1);
  const count = rows.findIndex((row) => !isTitle(row));
  if (count <= 0 || rows.slice(0, count).every(isBlank)) return Math.max(count, 0);
  const { cells, line } = rows[count];
  const looksLikeHeader = filledCells(rows[count]) === width && cells.every((cell) => numberText(cell) === undefined);
  const standsApart = isBlank(rows[count - 1]) || line > rows[count - 1].line + 1;
  if (looksLikeHeader && (width > 2 || standsApart)) return count;
  // `,value` is how data frames write a header whose first column is the index.
  if (count === 1 && rows[0].cells.length === width && !looksLikeHeader) return 0;
  throw new Failure(
    'csv',
    `"${excerpt(rows[0].cells.join(' '), 40)}" names 1 column, but the rows have ${width}. ` +
      `If it is a title, add --skip-lines ${line - 1}; if it is the header, --skip-lines ${linesSkipped}.`,
  );
}

/** Column names. A column without one is called by its position. */
export function namesOf({ cells }: TableRow): string[] {
  const names = cells.map((cell, index) => cell.trim() || `column${index + 1}`);
  const seen = new Set<string>();
  const repeated = names.find((name) => seen.has(name) || !seen.add(name));
  if (repeated !== undefined)
    throw new Failure('csv', `the header repeats the column name "${repeated}". Rename one of them.`);
  return names;
}
