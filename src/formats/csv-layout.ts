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
  // Commas in the cells of a TSV file are not quoted, so they can look more regular than its tabs.
  if (usual === '\t' && text.split(newline, 1)[0].includes(usual)) return usual;
  const scored = [usual, ...DELIMITERS].map((delimiter) => {
    const rows = sampleRows(text, { delimiter, newline });
    const width = usualWidth(rows);
    const splitsFirst = rows[0]?.cells.length > 1 && !rows[0].problem;
    const fitting = width > 1 ? rows.filter((row) => row.cells.length === width && !row.problem).length : 0;
    // A sign that only the values hold, such as the bar in `red|blue`, does not split a one-column table.
    const isCandidate =
      splitsFirst || delimiter === usual || (width > 2 && fitting > rows.length / 2) || rows[1]?.line > 2;
    // Line breaks in quoted cells give a wrong delimiter more rows to fit than the right one has.
    const fitsAll = rows.length > 1 && fitting === rows.length;
    return {
      delimiter,
      score: isCandidate ? (fitsAll ? 100 : fitting) + Number(splitsFirst) / 2 + Math.min(width, 99) / 1000 : 0,
    };
  });
  return scored.reduce((best, next) => (next.score > best.score ? next : best)).delimiter;
}

/** The first line with delimiters has a space after each, as a person types it. */
export function isPadded(text: string, delimiter: string): boolean {
  const lines = text
    .slice(0, SAMPLE_LENGTH)
    .replace(/"[^"]*"/g, '"')
    .split(/[\r\n]/);
  const cells =
    lines
      .find((line) => line.includes(delimiter))
      ?.split(delimiter)
      .slice(1) ?? [];
  return (
    /^[,;|]$/.test(delimiter) &&
    cells.some((cell) => /^ +\S/.test(cell)) &&
    cells.every((cell) => /^[ "]|^$/.test(cell))
  );
}

const hasNumber = ({ cells }: TableRow): boolean => cells.some((cell) => numberText(cell) !== undefined);
const filledCells = (row: TableRow): number => row.cells.filter((cell) => cell.trim() !== '').length;

/** How many of the first rows are a title. Where they may be the header instead, it fails. */
export function countTitleRows(rows: TableRow[], linesSkipped: number): number {
  const width = usualWidth(rows.slice(0, 100));
  const isTitle = (row: TableRow): boolean => isBlank(row) || (width > 1 && filledCells(row) === 1);
  const count = rows.findIndex((row) => !isTitle(row));
  if (count <= 0 || rows.slice(0, count).every(isBlank)) return Math.max(count, 0);
  const { line } = rows[count];
  const looksLikeHeader = filledCells(rows[count]) === width && !hasNumber(rows[count]);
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

/** Fails where a header with gaps stands above a row that would make a better one, as under merged cells. */
export function checkHeader([header, next, ...others]: TableRow[]): void {
  const hasGap = header.cells.some((cell, index) => index > 0 && cell.trim() === '');
  if (!hasGap || !next || filledCells(next) < header.cells.length || hasNumber(next) || !others.some(hasNumber)) return;
  throw new Failure(
    'csv',
    `this line leaves columns without a name, and line ${next.line} looks like a header. ` +
      `If it is, add --skip-lines ${next.line - 1}; if this one is, --skip-lines ${header.line - 1}.`,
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
