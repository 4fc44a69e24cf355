import { findDelimiter } from './csv-layout.ts';
import { parseRows } from './csv-rows.ts';
import type { Layout } from './csv-writer.ts';
import type { WriteOptions } from './options.ts';

/** How the table that is appended to is written, judged by its start. */
export function layoutOf(start: string, options: WriteOptions): Layout | undefined {
  const text = start.replace(/^\ufeff/, '');
  const delimiter = options.delimiter ?? findDelimiter(text, '\n', options.format === 'tsv' ? '\t' : ',');
  const [header] = parseRows(text, { delimiter, newline: '\n' }, 1, true).rows;
  const columns = header?.cells.map((name) => name.trim().replace(/^'(?=[=+@-])/, ''));
  return columns && { delimiter, columns, newline: /^[^\n]*\r\n/.test(text) ? '\r\n' : '\n' };
}
