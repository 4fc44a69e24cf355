import { Failure } from '../core/errors.ts';
import { excerpt } from '../core/text.ts';
import { numberText } from '../json/exact.ts';
import type { ReadOptions } from './options.ts';
/** A cell as a JSON number, or null if it is empty. */
export function numberOfCell(
  written: string,
  name: string,
  decimal: ReadOptions['decimal'],
  delimiter: string,
): string {
  const cell = written.replace('\u2212', '-');
  if (cell.trim() === '') return 'null';

  const isComma = decimal === ',';
  // Where semicolons separate the cells, 1.234 is as likely to be a thousand.
  const isDoubtful = !decimal && delimiter === ';' && /^\s*-?[1-9]\d{0,2}\.\d{3}\s*$/.test(cell);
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
