import { cases } from '../support/cases.js';

const csv = (input, out, flags = '') => ({ input, out, run: `push --format csv ${flags}` });

cases('output formats', {
  'cells go by name': csv([{ a: 1, b: 2 }, { b: 3, a: 4 }, { a: 5 }], ['a,b', '1,2', '4,3', '5,']),
  'nested fields, lists, null and numbers': csv('{"a":{"b":1.50},"l":[1,"x"],"n":null,"big":12345678901234567890}\n', [
    'a.b,l,n,big',
    '1.50,"[1,""x""]",,12345678901234567890',
  ]),
  'formulas do not run, and signed numbers stay': csv(
    [{ '=h': '=1+1', b: '@x', c: '-12.50', d: '+4420', e: '-1+2' }],
    ["'=h,b,c,d,e", "'=1+1,'@x,-12.50,+4420,'-1+2"],
  ),
  'a formula after a semicolon stays in its cell': csv([{ a: 'x;=1+1' }], ['a', '"x;=1+1"']),
  columns: csv([{ a: 1, b: { c: 2 }, d: 3 }], ['b.c,a,spare', '2,1,'], '--columns b.c,a,spare'),
  'a misspelled column': {
    ...csv([{ id: 1, total: 2 }], ['id,totl', '1,'], '--columns id,totl'),
    err: 'Did you mean "total"',
  },
  'a later new column fails': {
    input: [...Array(1500).fill({ a: 1 }), { b: 2 }],
    run: 'push out.csv; echo $?; ls',
    out: '1',
    err: /stdin:1501: .*"b" is a new column/,
  },
  'appending reuses the header, delimiter and line ends': {
    files: { 'o.csv': '\ufeffb;a\r\n1;2\r\n' },
    input: [{ a: 3, b: 4 }],
    run: 'push o.csv --append; cat o.csv',
    out: ['\ufeffb;a\r', '1;2\r', '4;3\r'],
  },
  'tsv by extension': { input: [{ a: 'x,y', b: 'p\tq' }], run: 'push o.tsv; cat o.tsv', out: ['a\tb', 'x,y\t"p\tq"'] },
  json: { input: '{"a":1.0}\n2\n', run: 'push --format json', out: ['[', '{"a":1.0},', '2', ']'] },
  'json without records': { run: 'push o.json; cat o.json', out: '[]' },
  'json when a filter empties the batch': {
    input: [{ a: 1 }],
    files: { 'r.yml': "pipeline:\n- pull: '-'\n- filter: a > 1\n- push: o.json\n" },
    run: 'pipeline run r.yml; cat o.json',
    out: '[]',
  },
  'gzip by extension': { input: [{ a: 1 }], run: 'push o.csv.gz; gzip -dc o.csv.gz', out: ['a', '1'] },
  'a table aligns wide characters and spells out controls': {
    input: [
      { a: '日本', b: '\x1b[2J\n' },
      { a: 'x', b: 1 },
    ],
    run: 'push --format table',
    out: ['a     b', '----  -----------', '日本  \\u001b[2J\\n', 'x     1'],
  },
  'a template splits by value': {
    input: [{ c: 'no' }, { c: '../x' }],
    run: `push 'out/\${c}.csv'; LC_ALL=C ls -A out`,
    out: ['%2E.%2Fx.csv', 'no.csv'],
  },
});
