import { gzipSync } from 'node:zlib';
import { cases } from '../support/cases.js';

const AB = ['{"a":"1","b":"x"}', '{"a":"2","b":"y"}'];
const table = (content, rest = {}) => ({
  files: { 't.csv': content },
  run: `pull t.csv ${rest.flags ?? ''}`,
  out: rest.status ? [] : AB,
  ...rest,
});
const latin1 = (text) => Buffer.from(text, 'latin1');
const utf16 = (text) => Buffer.from(`\ufeff${text}`, 'utf16le');

cases('ndjson and json', {
  'a mark, CRLF, blank lines and no final newline': {
    input: '\ufeff{"a":1}\r\n\r\n  \n{"a":2}',
    run: 'pull',
    out: ['{"a":1}', '{"a":2}'],
  },
  'any JSON value, and only a line feed ends a line': {
    input: '1\nnull\n"a\u2028b\u0085"\n[1]\n',
    run: 'pull',
    out: ['1', 'null', '"a\u2028b\u0085"', '[1]'],
  },
  'a list as curl gives it': { input: '[{"a":1.0},{"a":2}]', run: 'process', out: ['{"a":1.0}', '{"a":2}'] },
  'objects as jq prints them': {
    input: '{\n  "a": 1\n}\n{\n  "a": [\n    2\n  ]\n}\n',
    run: 'process',
    out: ['{"a":1}', '{"a":[2]}'],
  },
  'lines that are lists stay lists': {
    input: '[{"a":1}]\n[{"a":2}]\n',
    run: 'process',
    out: ['[{"a":1}]', '[{"a":2}]'],
  },
  'other layouts name the flag': { input: '{"a":1,\n"b":2}\n', run: 'process', status: 1, err: '--format json' },
  'a pretty document under an ndjson name names the flag': {
    files: { 'a.jsonl': '{\n"a":1\n}\n' },
    run: 'pull a.jsonl',
    status: 1,
    err: '--format json',
  },
  'lines under a json name': {
    files: { 'a.json': '{"a":1}\n{"a":2}\n' },
    run: 'pull a.json',
    out: ['{"a":1}', '{"a":2}'],
  },
  'items, nested': {
    input: '{"x":[0],"d":{"r":[{"n":12345678901234567890}]}}',
    run: 'pull --items d.r',
    out: '{"n":12345678901234567890}',
  },
  'items that are not there': { input: '{"data":[]}', run: 'pull --items dta', status: 1, err: 'Did you mean "data"' },
  'a document that is cut short': {
    input: '[\n{"a":1},\n{"a"',
    run: 'pull --format json',
    out: '{"a":1}',
    status: 1,
    err: /stdin:3: .*too soon/,
  },
  'a bad element names its line': {
    input: '[\n{"a":1},\n{a:2}]',
    run: 'pull --format json',
    out: '{"a":1}',
    status: 1,
    err: 'stdin:3',
  },
  'empty files': {
    files: { 'a.json': '', 'b.csv': '', 'c.ndjson': '', 'd.csv': 'a,b\n' },
    run: 'pull a.json b.csv c.ndjson d.csv',
  },
  lines: {
    input: '\ufeffa "b"\r\n\nc\rd',
    run: 'pull --format lines',
    out: ['{"line":"a \\"b\\""}', '{"line":""}', '{"line":"c\\rd"}'],
  },
});

cases('bytes', {
  ...Object.fromEntries(
    Object.entries({ ndjson: '{"a":"é"}\n', json: '[{"a":"é"}]', csv: 'a\né\n', lines: 'é\n' }).flatMap(
      ([format, text]) =>
        Object.entries({ 'Latin-1': latin1, 'UTF-16': utf16 }).map(([name, encode]) => [
          `${name} ${format} names --encoding`,
          { input: encode(text), run: `pull --format ${format}`, status: 1, err: '--encoding' },
        ]),
    ),
  ),
  'a stated encoding': {
    files: { 'a.csv': latin1('a\n\x80é\n'), 'b.csv': utf16('a\né\n') },
    run: 'pull a.csv --encoding windows-1252; pull b.csv --encoding utf-16le',
    out: ['{"a":"€é"}', '{"a":"é"}'],
  },
  'every gzip member': {
    files: { 'a.csv.gz': Buffer.concat([gzipSync('a,b\n1,x\n'), gzipSync('2,y\n')]) },
    run: 'pull a.csv.gz',
    out: AB,
  },
  'truncated gzip': {
    input: gzipSync('{"a":1}\n').subarray(0, -6),
    run: 'pull >/dev/null',
    status: 1,
    err: 'cut short',
  },
  'globs in natural order, each file in its format': {
    files: { 'd/10.csv': 'a,b\n2,y\n', 'd/9.json': `[${AB[0]}]` },
    run: `pull 'd/*'`,
    out: AB,
  },
  'a glob without a match': { run: `pull '*.csv'`, status: 1, err: 'no file matches' },
  'a misspelled file': {
    files: { 'orders.csv': '' },
    run: 'pull ordres.csv',
    status: 1,
    err: 'Did you mean "orders.csv"',
  },
});

cases('csv and tsv', {
  'cells stay as written': table('a,b,c\n02134,+4420,12e345\n', { out: '{"a":"02134","b":"+4420","c":"12e345"}' }),
  'semicolons, a mark, CRLF and empty rows': table('\ufeffa;b\r\n\r\n1;x\r\n;\r\n2;y'),
  'quoted cells before CRLF': table('"a","b"\r\n"1","x"\r\n"2","y"\r\n'),
  'bare carriage returns': table('a,b\r1,x\r2,y\r'),
  "Excel's sep line": table('sep=;\na;b\n1;x\n2;y\n'),
  'a delimiter at the end of each line': table('a,b,\n1,x,\n2,y,\n'),
  'a space after each delimiter': table('a, b\n1, x\n2, "y"\n'),
  'a title above the header': table('Sales report\n\na,b\n1,x\n2,y\n', { err: 'line 3 is the header' }),
  'a title that may be the header': table('Sales\na,b\n1,x\n', { status: 1, err: '--skip-lines 1' }),
  'group names above the header': table('Who,,What\nid,name,n\n1,x,2\n', { status: 1, err: '--skip-lines 1' }),
  'one column with an empty cell': table('a\n""\n\nx\n', { out: ['{"a":""}', '{"a":"x"}'] }),
  'skip-lines and delimiter': table('x\ny\na:b\n1:x\n2:y\n', { flags: '--skip-lines 2 --delimiter :' }),
  'one column whose values hold other delimiters': table('a\nx;y\nz;w\n', { out: ['{"a":"x;y"}', '{"a":"z;w"}'] }),
  'one column with a blank line under the header': table('a\n\nx;y\nz\n', { out: ['{"a":"x;y"}', '{"a":"z"}'] }),
  'a ragged row': table('a,b\n1,x\n"2\n",y,z\n', { out: AB[0], status: 1, err: /t\.csv:3: .*3 cells.*2 columns/ }),
  'a ragged row can be dead-lettered': table('a,b\n1,x\n3\n2,y\n', {
    flags: '--dead-letter d.ndjson; process d.ndjson --map raw',
    out: [...AB, '"3"'],
    err: '1 failed record',
  }),
  'a repeated column': table('a,a\n1,2\n', { status: 1, err: 'repeats the column name "a"' }),
  'a quote that is never closed': table('a,b\n1,x\n2,"y\n3,z\n', {
    out: AB[0],
    status: 1,
    err: /t\.csv:3: .*never closed/,
  }),
  numbers: table('a,b\n007.50,12345678901234567890\n,-1\n', {
    flags: '--numbers a,b',
    out: ['{"a":7.50,"b":12345678901234567890}', '{"a":null,"b":-1}'],
  }),
  'a decimal comma is not guessed': table('a;b\n1,5;x\n', { flags: '--numbers a', status: 1, err: '--decimal ,' }),
  'a stated decimal comma': table('a;b\n1.234,5;x\n', {
    flags: '--numbers a --decimal ,',
    out: '{"a":1234.5,"b":"x"}',
  }),
  'a decimal mark that is none': table('a\n1\n', { flags: '--numbers a --decimal x', status: 2, err: '--decimal' }),
  'a misspelled numbers column': table('total\n1\n', {
    flags: '--numbers totl',
    status: 1,
    err: 'Did you mean "total"',
  }),
  'tsv with commas in its cells': {
    files: { 't.tsv': 'a, b\tc\n1, 2\t3\n' },
    run: 'pull t.tsv',
    out: '{"a, b":"1, 2","c":"3"}',
  },
  'tsv with a quote inside a cell': {
    files: { 't.tsv': 'a\tb\n5" nail\tx\n' },
    run: 'pull t.tsv',
    out: '{"a":"5\\" nail","b":"x"}',
  },
  'tsv without quoting': {
    files: { 't.tsv': 'a\tb\n"x" y\t"\r\n' },
    run: 'pull t.tsv --literal-quotes',
    out: '{"a":"\\"x\\" y","b":"\\""}',
  },
  'joined files': table('a,b\n1,x\na,b\n', { out: [AB[0], '{"a":"a","b":"b"}'], err: 't.csv:3 repeats the header' }),
  'a table option on other input': {
    input: 'x\n',
    run: 'pull --format lines --skip-lines 1',
    status: 2,
    err: 'needs csv or tsv',
  },
  'csv on stdin names the flag': { input: 'a,b\n1,2\n', run: 'process', status: 1, err: /--format .*csv/ },
});
