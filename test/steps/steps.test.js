import { cases, recipe } from '../support/cases.js';

const ORDERS = [
  '{"id":1,"who":"ann","total":10.50,"tags":["a","b"],"at":{"city":"Oslo","zip":"0150"}}',
  '{"id":2,"who":"bob","total":"9","tags":[],"at":{"city":"Rome"}}',
  '{"id":3,"who":"ann","total":100,"at":null}',
];
const input = `${ORDERS.join('\n')}\n`;
const ids = (...list) => list.map((id) => ORDERS[id - 1]);

cases(
  'reshaping',
  {
    'filter keeps lines byte for byte': { run: `process --filter 'who == "ann"'`, out: ids(1, 3) },
    'map keeps the spelling of what it copies': {
      run: `process --map '{total, city: at.city, twice: total * 2}'`,
      out: [
        '{"total":10.50,"city":"Oslo","twice":21}',
        '{"total":"9","city":"Rome","twice":18}',
        '{"total":100,"twice":200}',
      ],
    },
    'a spread keeps spelling and key order': {
      input: '{"b":1.0,"2":1e2,"s":"\\u00e9"}\n',
      run: `process --map '{...$, n: b + 1, s: 1}'`,
      out: '{"b":1.0,"2":1e2,"s":1,"n":2}',
    },
    'a field inside a new list or object keeps its spelling': {
      input: '{"a":1.50,"b":null}\n',
      run: `process --map '{x: {a}, y: [a], z: b ?? a, w: a > 1 ? a : 0}'`,
      out: '{"x":{"a":1.50},"y":[1.50],"z":1.50,"w":1.50}',
    },
    'set touches one field': {
      input: '{"b":1.0, "2":1e2}\n',
      run: `process --set x.y=b+1 --set 'first name="A"'`,
      out: '{"b":1.0,"2":1e2,"x":{"y":2},"first name":"A"}',
    },
    'set reaches into a list': { input: '{"a":[1,2]}\n', run: `process --set 'a[1]=5'`, out: '{"a":[1,5]}' },
    'pick takes nested fields in the order given': {
      run: 'process --pick at.zip,id',
      out: ['{"at":{"zip":"0150"},"id":1}', '{"id":2}', '{"id":3}'],
    },
    'omit removes nested fields': {
      run: 'process --omit tags,who,at.city,id',
      out: ['{"total":10.50,"at":{"zip":"0150"}}', '{"total":"9","at":{}}', '{"total":100,"at":null}'],
    },
    'a key with a dot in it': { input: '{"a.b":1,"c":2}\n', run: `process --pick '["a.b"]'`, out: '{"a.b":1}' },
    'explode gives the elements': { run: 'process --explode tags', out: ['"a"', '"b"'] },
    'explode with as keeps the record': {
      run: 'process --pick id,tags --explode tags --as tags',
      out: ['{"id":1,"tags":"a"}', '{"id":1,"tags":"b"}'],
    },
    'explode refuses what is no list': { run: 'process --explode who', status: 1, err: /stdin:1: .*explode.*list/ },
    'steps run in the order written': {
      run: `process --set n=id*2 --filter 'n > 2' --set n=n+1 --limit 1 --map n`,
      out: '5',
    },
    'when and as belong to the step before them': {
      run: `process --pick id --map 'id * 2' --as d --when 'id > 1' --filter false --when 'id == 3'`,
      out: ['{"id":1}', '{"id":2,"d":4}'],
    },
    '__proto__ is an ordinary key': {
      input: '{"__proto__":{"x":1}}\n{}\n',
      run: `process --set y=__proto__.x --set __proto__.z=2 --set 'k=Object.keys($)'`,
      out: ['{"__proto__":{"x":1,"z":2},"y":1,"k":["__proto__","y"]}', '{"__proto__":{"z":2},"k":["__proto__"]}'],
    },
  },
  { input },
);

cases(
  'steps that hold records',
  {
    unique: { run: 'process --unique who', out: ids(1, 2) },
    'unique by several fields, and by value rather than spelling': {
      input: '{"a":1,"b":{"x":1,"y":2}}\n{"a":1.0,"b":{"y":2,"x":1}}\n{"a":"1","b":{"x":1,"y":2}}\n',
      run: `process --unique '[a, b]' --map a`,
      out: ['1', '"1"'],
    },
    'a comma between keys is refused, not read as the last one': {
      run: 'process --unique id,who',
      status: 2,
      err: '[id,who]',
    },
    'limit stops an endless source': { run: `yes '{}' | process --limit 2`, out: ['{}', '{}'] },
    'limit 0': { run: 'process --limit 0' },
    'until includes the match': { run: `pull --until 'id == 2'`, out: ids(1, 2) },
    'sort reads numeric text as its number': { run: 'process --sort total', out: ids(2, 1, 3) },
    'sort is stable, also descending': { run: 'process --sort who --desc', out: ids(2, 1, 3) },
    'sort by several keys': { run: `process --sort '[who, -id]'`, out: ids(3, 1, 2) },
    'a minus turns text round too': { run: `process --sort '[-who, id]'`, out: ids(2, 1, 3) },
    'a result that repeats its group has that field once': {
      run: `process --pick who --aggregate '{...first($)}' --group-by who`,
      out: ['{"who":"ann"}', '{"who":"bob"}'],
    },
    'sort before a limit holds only that many': {
      run: `seq 200000 | process --sort '$' --desc --limit 2 --max-hold 100KB`,
      out: ['200000', '199999'],
    },
    'every total': {
      run: `process --aggregate '{n: count(), s: sum(total), lo: min(total), hi: max(total), m: mean(id), f: first(who), l: last(id), c: collect(id)}'`,
      out: '{"n":3,"s":119.5,"lo":9,"hi":100,"m":2,"f":"ann","l":3,"c":[1,2,3]}',
    },
    'groups, and arithmetic on totals': {
      run: `process --aggregate '{avg: sum(id) / count()}' --group-by at.city,who`,
      out: [
        '{"at":{"city":"Oslo"},"who":"ann","avg":1}',
        '{"at":{"city":"Rome"},"who":"bob","avg":2}',
        '{"at":{"city":null},"who":"ann","avg":3}',
      ],
    },
    'no input still gives a total': {
      input: '',
      run: `process --aggregate '{n: count(), s: sum(a), m: mean(a)}'`,
      out: '{"n":0,"s":0,"m":null}',
    },
    'sums of numeric text and of large integers are exact': {
      input: '{"a":0.25,"b":9007199254740993}\n{"a":"0.5","b":2}\n',
      run: `process --aggregate '[sum(a), sum(b), max(b)]'`,
      out: '[0.75,9007199254740995,9007199254740993]',
    },
    'a sum of words fails': { run: `process --aggregate 'sum(who)'`, status: 1, err: /stdin:1: .*ann/ },
    'a bare field beside a total is refused': {
      run: `process --aggregate '{who, n: count()}'`,
      status: 2,
      err: 'first(who)',
    },
    'a window closes while the input is still open': {
      run: `(echo 1; echo 2; until [ -s out ]; do sleep 0.05; done; echo 5) | process --aggregate 'sum($)' --window 300ms > out; process --aggregate 'sum($)' out`,
      out: '8',
    },
    'a bad line leaves no partial total': {
      input: '{}\nx\n',
      run: `process --aggregate 'count()'`,
      status: 1,
      err: 'stdin:2',
    },
  },
  { input },
);

cases(
  'lookup and validate',
  {
    'a number finds the text of a CSV cell': {
      run: 'process --pick id --lookup t.csv --on id=key --as m',
      out: ['{"id":1,"m":{"key":"1","tier":"gold"}}', '{"id":2,"m":{"key":"2","tier":"7"}}', '{"id":3}'],
    },
    'without as, the fields are merged': {
      run: 'process --limit 1 --pick id --lookup t.json --on id',
      files: { 't.json': '[{"id":1,"x":1.0}]' },
      out: '{"id":1,"x":1.0}',
    },
    'input flags after it are about its file': {
      run: 'process --limit 1 --pick id --lookup t.json --items rows --on id',
      files: { 't.json': '{"rows":[{"id":1,"x":2}]}' },
      out: '{"id":1,"x":2}',
    },
    'a table with a mark, CRLF and blank lines': {
      run: 'process --limit 2 --pick id --lookup t.ndjson --on id',
      files: { 't.ndjson': '\ufeff{"id":1,"x":1}\r\n\r\n{"id":2,"x":2}' },
      out: ['{"id":1,"x":1}', '{"id":2,"x":2}'],
    },
    'different rows with one key need a choice': {
      run: 'process --lookup t.csv --on id',
      files: { 't.csv': 'id,x\n1,a\n1,b\n' },
      status: 1,
      err: '--match',
    },
    'a number finds 1.0': {
      run: 'process --limit 1 --lookup t.csv --on id --map x',
      files: { 't.csv': 'id,x\n1.0,a\n' },
      out: '"a"',
    },
    'a join that never matches says so': {
      run: 'process --lookup t.csv --on who=tier',
      out: ids(1, 2, 3),
      err: /no record had a match.*"gold".*"ann"/,
    },
    'match all': {
      run: 'process --limit 1 --lookup t.csv --on id --match all --as m --map m.length',
      files: { 't.csv': 'id,x\n1,a\n1,b\n' },
      out: '2',
    },
    'a column that is not there': { run: 'process --lookup t.csv --on id=kye', status: 1, err: 'Did you mean "key"' },
    'a bad row names its place': {
      run: 'process --lookup t.csv --on id',
      files: { 't.csv': 'id,x\n1,a\n2,b,c\n' },
      status: 1,
      err: 't.csv:3',
    },
    'an invalid record fails after the valid ones': {
      run: 'process --validate s.json',
      out: ids(1),
      status: 1,
      err: /stdin:2: .*total must be number/,
    },
    'invalid records can be skipped': {
      run: 'process --validate s.json --on-error skip',
      out: ids(1, 3),
      err: '1 failed record',
    },
    'a schema that is missing': { run: 'process --validate no.json', status: 2, err: 'no.json' },
  },
  { input, files: { 't.csv': 'key,tier\n1,gold\n2,7\n', 's.json': '{"properties":{"total":{"type":"number"}}}' } },
);

cases(
  'recipe forms',
  {
    'the three spellings of a step': recipe(
      '- filter: id > 1\n- sort: { expression: id, desc: true }\n- type: pick\n  fields: [id]',
      { out: ['{"id":3}', '{"id":2}'] },
    ),
    'map as a block, and as JavaScript': recipe(
      `- limit: 1\n- map:\n    n: id + 1\n    at:\n      c: at.city\n    t: "Hi \${who}"\n- map: {n, c: at.c, t, m: Math.max(n, 7), s: "x"}`,
      { out: '{"n":2,"c":"Oslo","t":"Hi ann","m":7,"s":"x"}' },
    ),
    'set as text, a list and a mapping': recipe(
      '- limit: 1\n- pick: id\n- set: a=1\n- set: [b=a+1, c=b+1]\n- set: {d.e: c + 1, f: d.e}',
      { out: '{"id":1,"a":1,"b":2,"c":3,"d":{"e":4},"f":4}' },
    ),
    'name, as, when and else': recipe(
      '- pick: id\n- map: id * 10\n  name: big\n- map: big + 1\n  as: x\n  when: id > 1\n  else: 0',
      { out: ['{"id":1,"x":0}', '{"id":2,"x":21}', '{"id":3,"x":31}'] },
    ),
    'variables pass through a sort': recipe('- map: -id\n  name: k\n- sort: k\n- map: k', { out: ['-3', '-2', '-1'] }),
    'named pick, omit, explode and lookup': recipe(
      '- limit: 1\n- pick: id\n  name: p\n- omit: [tags, at, total]\n  name: o\n- lookup: t.csv\n  on: id=key\n  name: l\n- explode: tags\n  name: t\n- map: "[p, o, l.tier, t]"',
      {
        files: { 't.csv': 'key,tier\n1,gold\n' },
        out: ['[{"id":1},{"id":1,"who":"ann"},"gold","a"]', '[{"id":1},{"id":1,"who":"ann"},"gold","b"]'],
      },
    ),
    'when on a step that holds records': recipe('- limit: 1\n  when: who == "ann"\n- map: id', { out: ['1', '2'] }),
    'when on unique': recipe('- unique: who\n  when: id > 1\n- map: id', { out: ['1', '2', '3'] }),
    'a failing when on a holding step names its place': recipe('- unique: who\n  when: id.trim()', {
      status: 1,
      err: /stdin:1: .*unique.*trim/,
    }),
    'a failing when on a holding step obeys on-error': recipe(
      '- unique: id\n  when: total.toFixed()\n  on-error: skip\n- map: id',
      { out: ['1', '3'], err: '1 failed record' },
    ),
    'as on a holding step is refused': recipe('- sort: id\n  as: x', { status: 2, err: 'r.yml:4' }),
    batch: recipe('- map: id\n- batch: 2\n  wait: 1min', { out: ['[1,2]', '[3]'] }),
    aggregate: recipe('- aggregate: {n: count()}\n  group_by: [who]', {
      out: ['{"who":"ann","n":2}', '{"who":"bob","n":1}'],
    }),
    'a schema in place, wrapped': recipe(
      '- pick: [tags]\n- validate: {required: [tags]}\n  on-error: wrap\n- map: ok',
      { out: ['true', 'true', 'false'], err: 'wrapped' },
    ),
  },
  { input },
);

cases(
  'bad input',
  {
    'a bad line: place and cause, after the records before it': {
      files: { 'a.ndjson': '{"a":1}\n\n{"a":\n{"a":3}\n' },
      run: 'process --map a a.ndjson',
      out: '1',
      status: 1,
      err: /a\.ndjson:3: .*not valid JSON/,
    },
    'a failing expression: place, step and cause': {
      run: `process --map 'total.toFixed(1)'`,
      out: '"10.5"',
      status: 1,
      err: /stdin:2: .*map.*toFixed/,
    },
    'an existing output file is left as it was': recipe('- map: total.toFixed(1)\n- push: out.ndjson', {
      files: { 'out.ndjson': '"old"\n' },
      run: 'pipeline run r.yml; echo $?; cat out.ndjson; ls -A',
      out: ['1', '"old"', 'out.ndjson', 'r.yml'],
      err: 'stdin:2',
    }),
    'a later good file does not hide a bad one': {
      files: { 'a.ndjson': 'x\n', 'b.ndjson': '{}\n' },
      run: 'pull a.ndjson b.ndjson',
      status: 1,
      err: 'a.ndjson:1',
    },
    'a misspelled flag': { run: 'process --fliter a', status: 2, err: '--filter' },
    'a misspelled field gets a closing warning': { run: `process --filter 'at.cty'`, err: 'Did you mean "at.city"' },
    'a misspelled field in pick': { run: 'process --limit 1 --pick woh', out: '{}', err: 'Did you mean "who"' },
    'a hyphen in a field name': { input: '{"user-id":1}\n', run: 'process --filter user-id', err: '$["user-id"]' },
    'a misspelled function': { run: `process --aggregate 'avg(id)'`, status: 2, err: 'mean' },
    'an assignment in a filter': { run: `process --filter 'id = 1'`, status: 2, err: '==' },
    'a flag without its step': { run: 'process --desc', status: 2, err: '--sort' },
    'a bare number as a duration': { run: 'process --unique id --window 10', status: 2, err: '10s' },
    'a misspelled step': recipe('- fitler: a', { status: 2, err: /r\.yml:3:5: .*Did you mean "filter"/ }),
    'a misspelled option': recipe('- sort: a\n  dsec: true', { status: 2, err: /r\.yml:4:5: .*Did you mean "desc"/ }),
    'two steps in one list entry': recipe('- filter: id > 1\n  map: id', { status: 2, err: /r\.yml:4:5: .*own/ }),
  },
  { input },
);
