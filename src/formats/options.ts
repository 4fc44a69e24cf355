import { UsageError } from '../core/errors.ts';
import { choice, count, field, textOf, toggle, words } from '../core/option-types.ts';
import { optionType, type Values } from '../core/options.ts';

export const READ_FORMATS = ['ndjson', 'json', 'csv', 'tsv', 'lines'] as const;
export type ReadFormat = (typeof READ_FORMATS)[number];

const encoding = optionType<string>({
  argument: 'NAME',
  schema: { type: 'string' },
  parse(setting) {
    try {
      return new TextDecoder(textOf(setting).replace(/^utf-?16(le|be)?$/i, 'utf-16$1')).encoding;
    } catch {
      throw new UsageError(`"${setting.value}" is not an encoding. Try utf-8, utf-16le, windows-1252 or shift_jis.`);
    }
  },
});

const delimiter = optionType<string>({
  argument: 'CHAR',
  schema: { type: 'string' },
  parse(setting) {
    const written = textOf(setting).replace(/^(\\t|tab)$/i, '\t');
    if (/^[^"\r\n]+$/.test(written)) return written;
    throw new UsageError('a delimiter cannot be empty, a quote or a line break.');
  },
});

export const readOptions = {
  format: choice(READ_FORMATS, {
    help: 'Input format. By default the extension or content type decides, else ndjson. "lines" gives {"line": …}.',
  }),
  encoding: encoding({ help: 'Text encoding of the input, if it is not UTF-8.' }),
  items: field({ help: 'Where the list of records is in a JSON document.' }),
  delimiter: delimiter({ help: 'CSV delimiter. By default a comma, semicolon, tab or bar, whichever fits.' }),
  skipLines: count({ help: 'Lines to skip above the CSV header.' }),
  literalQuotes: toggle({ help: 'Quotes in CSV or TSV cells are plain text, as in many database dumps.' }),
  numbers: words({ help: 'CSV columns to read as numbers. Other cells stay text.' }),
  decimal: choice(['.', ','], {
    needs: ['numbers'],
    help: 'Decimal mark in those columns, where it is not a point.',
  }),
};
export type ReadOptions = Values<typeof readOptions>;

export const writeOptions = {
  format: choice(['ndjson', 'json', 'csv', 'tsv', 'table'], {
    help: 'Output format. By default the extension decides, else ndjson.',
  }),
  columns: words({ help: 'The columns of csv, tsv or table output, in order. Other fields are left out.' }),
  delimiter: delimiter({ help: 'CSV delimiter. A comma by default.' }),
  keepFormulas: toggle({ help: "Do not put ' before CSV cells that a spreadsheet would run." }),
};
export type WriteOptions = Values<typeof writeOptions>;

export function formatOfName(name: string): Exclude<ReadFormat, 'lines'> | undefined {
  const extension = /\.(\w+)(?:\.gz)?$/i.exec(name)?.[1].toLowerCase() ?? '';
  const formats = {
    json: 'json',
    geojson: 'json',
    ndjson: 'ndjson',
    jsonl: 'ndjson',
    csv: 'csv',
    tsv: 'tsv',
    tab: 'tsv',
  } as const;
  return Object.hasOwn(formats, extension) ? formats[extension as keyof typeof formats] : undefined;
}
