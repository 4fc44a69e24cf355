import { describe, expect, test } from 'vitest';
import { httpServer } from '../support/http.js';
import { until } from '../support/shell.js';
import { project, waitFor } from './support.js';

const FILES = {
  'in.ndjson': [
    { id: 1, kind: 'a', parts: [1, 2] },
    { id: 2, kind: 'b', parts: [] },
  ],
  'lib/double.yml': `
inputs: [{ name: n, type: integer, required: true }, { name: by, default: 2 }]
tasks: [{ name: product, var: "\${n * by}" }]
outputs: { product: "\${product}" }`,
  'lib/where.yml': 'tasks: [{ exec: "basename $PWD" }]',
  'lib/source.yml': 'pipeline: [{ pull: in.ndjson }]',
  'lib/cycle.yml': 'tasks: [{ subflow: ../r.yml }]',
  'scale.mjs': 'export default ({ by, value }, { record }) => (console.log("noise"), (value ?? record.id) * by);',
  'hang.mjs': 'export default (_, { signal }) => new Promise(() => signal.onabort = () => console.error("aborted"));',
  'plain.mjs': 'export const a = 1;',
};
const outputs = (...names) => `\noutputs: { ${names.map((name) => `${name}: "\${${name}}"`).join(', ')} }`;
const run = (recipe, flags = '') => project({ ...FILES, 'r.yml': recipe }).sh(`pipeline run r.yml ${flags}`);

describe('a recipe gives', () => {
  test.each([
    [
      'typed inputs',
      `
inputs:
  - { name: s, type: string }
  - { name: n, type: number }
  - { name: b, type: boolean }
  - { name: a, type: array }
  - { name: o, type: object }
  - { name: d, default: "\${s}!" }
tasks: [{ sleep: 0 }]${outputs('s', 'n', 'b', 'a', 'o', 'd')}`,
      [{ s: '007', n: 1.5, b: false, a: [1], o: { k: '=' }, d: '007!' }],
      `--input s=007 --input n=1.5 --input b=false --input 'a=[1]' --input 'o={"k":"="}'`,
    ],
    [
      'the three spellings of a step',
      `
tasks:
  - { exec: echo 1, name: a }
  - { exec: { command: echo 2 }, name: b }
  - { type: bash, script: "echo $((1 + 2)) | cat <(cat)", name: c, on_error: propagate }
  - { type: randomInt, startInclusive: 4, endInclusive: 4, name: d }${outputs('a', 'b', 'c', 'd')}`,
      [{ a: 1, b: 2, c: 3, d: 4 }],
    ],
    [
      'the results of a loop in order',
      `
tasks:
  - name: all
    each: [150, 0, 50]
    concurrency: 3
    itemVar: wait
    itemIndex: at
    iteratee: [{ sleep: "\${wait}" }, { var: "\${at}:\${wait}" }]${outputs('all')}`,
      [{ all: ['0:150', '1:0', '2:50'] }],
    ],
    [
      'nested loops under one slot',
      `
concurrency: 1
tasks:
  - name: all
    each: range(1, 2)
    itemVar: a
    concurrency: 2
    iteratee: { each: "range(1, a)", concurrency: 2, iteratee: { exec: "echo \${a * 10 + item}" } }
  - { name: none, each: [], iteratee: { fail: never } }${outputs('all', 'none')}`,
      [{ all: [[11], [21, 22]], none: [] }],
    ],
    [
      'a loop with named steps inside, and a filter',
      `
tasks:
  - name: all
    each: [1, 2, 3]
    iteratee: [{ filter: item != 2 }, { name: x, var: "\${item * 2}" }, { name: y, var: "\${x + 1}" }]${outputs('all')}`,
      [{ all: [3, 7] }],
    ],
    [
      'the variables of parallel steps and branches',
      `
tasks:
  - { name: both, parallel: [{ name: a, exec: echo 1 }, { name: b, exec: echo 2 }] }
  - type: fork
    branches:
      - [{ name: c, var: "\${a + b}" }, { name: d, var: "\${c * 2}" }]
      - [{ name: e, var: x }]${outputs('both', 'd', 'e')}`,
      [{ both: [1, 2], d: 6, e: 'x' }],
    ],
    [
      'a switch in a loop, with a subflow',
      `
tasks:
  - name: all
    each: [1, 2, 3, 4]
    iteratee:
      type: switch
      expression: \${item}
      cases:
        - { key: 1, tasks: [{ var: one }] }
        - { key: [2, 3], tasks: [{ subflow: lib/double.yml, inputs: { n: "\${item}" } }] }
      default: [{ var: other }]
  - { name: folder, subflow: lib/where.yml }${outputs('all', 'folder')}`,
      [{ all: ['one', { product: 4 }, { product: 6 }, 'other'], folder: 'lib' }],
    ],
    [
      'when, else and lazy',
      `
tasks:
  - { name: never, lazy: true, fail: reached }
  - { name: a, when: 1 > 2, exec: echo 1, else: { exec: echo 2 } }
  - { name: b, when: a == 2 || never, var: 3, else: 4 }${outputs('a', 'b')}`,
      [{ a: 2, b: 3 }],
    ],
    [
      'name, as and when in a stream, where an input hides a field',
      `
inputs: [{ name: kind, default: mine }]
pipeline:
  - pull: in.ndjson
  - { exec: "echo \${id * 10}", name: ten }
  - { exec: "echo \${ten + 1}", as: x.y, when: id == 2 }
  - map: "{ten, x, kind}"`,
      [
        { ten: 10, kind: 'mine' },
        { ten: 20, x: { y: 21 }, kind: 'mine' },
      ],
    ],
    [
      'control steps in a stream',
      `
pipeline:
  - pull: in.ndjson
  - { each: parts, as: parts, iteratee: { subflow: lib/double.yml, inputs: { n: "\${item}", by: 3 } } }
  - parallel: [{ exec: "echo \${id}", as: p }, { var: "\${kind}", as: q }]
  - { switch: kind, cases: { a: [{ set: first=true }] } }
  - omit: id,kind`,
      [
        { parts: [{ product: 3 }, { product: 6 }], p: 1, q: 'a', first: true },
        { parts: [], p: 2, q: 'b' },
      ],
    ],
    [
      'the record as it was, after inner steps without a result',
      `
pipeline:
  - pull: in.ndjson
  - { each: [1, 2], iteratee: { exec: "true" } }
  - parallel: [{ exec: "true" }, { var: "\${$meta.line}", as: line }]
  - pick: id,line`,
      [
        { id: 1, line: 1 },
        { id: 2, line: 2 },
      ],
    ],
    [
      'the results of handlers',
      `
handlers: { scale: ./scale.mjs }
pipeline:
  - pull: in.ndjson
  - { type: scale, by: "\${id + 1}", as: a }
  - { scale: 5, by: 2, as: b }
  - pick: a,b`,
      [
        { a: 2, b: 10 },
        { a: 6, b: 10 },
      ],
    ],
  ])('%s', async (_, recipe, records, flags) => {
    const result = await run(recipe, flags);
    expect(result.stderr.replaceAll('noise\n', '')).toBe('');
    expect(result).toMatchObject({ status: 0, records });
  });
});

describe('exit 2 before anything runs', () => {
  const typed = (type) => `inputs: [{ name: count, type: ${type}, required: true }]`;
  test.each([
    ['a missing input', typed('integer'), '', '', /r\.yml:1:\d+: the input "count" is required/],
    ['a fraction for an integer', typed('integer'), '', '--input count=1.5', /must be an integer/],
    ['nothing for a number', typed('number'), '', '--input count=', /must be a number/],
    ['text for a list', typed('array'), '', '--input count=a', /must be a JSON list/],
    ['a misspelt input', typed('string'), '', '--input cuont=1', /Did you mean "count"/],
    ['an unknown type', '', '{ type: slep }', '', /r\.yml:4:\d+: .*Did you mean "sleep"/],
    ['an unknown type in a loop', '', '{ each: [1], iteratee: { exce: x } }', '', /Did you mean "exec"/],
    ['a subflow cycle', '', '{ subflow: lib/cycle.yml }', '', /cycle: r\.yml -> lib\/cycle\.yml -> r\.yml/],
    ['a missing subflow', '', '{ subflow: no.yml }', '', /r\.yml:4:\d+: .*no\.yml/],
    ['a subflow without its input', '', '{ subflow: lib/double.yml }', '', /needs the input "n"/],
    ['a mistyped input of a subflow', '', '{ subflow: lib/double.yml, inputs: { n: x } }', '', /an integer/],
    ['inputs of a subflow as a list', '', '{ subflow: lib/where.yml, inputs: [1] }', '', /a mapping/],
    ['a subflow with a source', '', '{ subflow: lib/source.yml }', '', /is a source/],
    ['a sort in a job', '', '{ sort: id }', '', /holds records/],
    ['a bad duration', '', '{ sleep: soon }', '', /soon/],
    ['a repeated case', '', '{ switch: "1", cases: [{ key: 1, tasks: [] }, { key: 1, tasks: [] }] }', '', /twice/],
    ['a handler without a function', 'handlers: { h: plain.mjs }', '{ type: h }', '', /default export/],
    ['a handler with a built-in name', 'handlers: { exec: scale.mjs }', '', '', /built-in/],
  ])('%s', async (_, head, step, flags, message) => {
    const box = project({ ...FILES, 'r.yml': `${head}\ntasks:\n  - exec: touch ran\n${step && `  - ${step}`}` });
    const { status, stderr } = await box.sh(`pipeline run r.yml ${flags}`);
    expect(stderr).toMatch(message);
    expect([status, box.exists('ran'), box.exists('../state/pipeline/jobs')]).toEqual([2, false, false]);
  });
});

describe('hooks', () => {
  const hooked = (step, finalize = '{ print: "finalize ${dir}" }') => `
tasks:
  - { ${step}, pre: [{ name: dir, var: tmp }], post: { print: post }, finalize: ${finalize} }
  - print: next`;
  test.each([
    ['print: "main ${dir}"', 0, 'main tmp\npost\nfinalize tmp\nnext\n'],
    ['fail: broken', 1, 'finalize tmp\n'],
    ['fail: broken, onError: log', 0, 'finalize tmp\nnext\n'],
    ['fail: broken, when: "false"', 0, 'next\n'],
  ])('around %s', async (step, status, stdout) => {
    const result = await run(hooked(step));
    expect([result.status, result.stdout]).toEqual([status, stdout]);
  });

  test('a failing finalize is reported beside the first failure', async () => {
    const { stderr } = await run(hooked('fail: broken', '{ fail: untidy }'));
    expect(stderr).toMatch(/untidy.*broken/s);
  });
});

test('a failed item is named, and starts no more', async () => {
  const box = project({
    'r.yml': 'tasks: [{ each: [1, 2, 3], iteratee: { exec: "echo ${item} >> log; test ${item} != 2" } }]',
  });
  const { status, stderr } = await box.sh('pipeline run r.yml');
  expect([status, box.lines('log')]).toEqual([1, ['1', '2']]);
  expect(stderr).toMatch(/item 2: exec \(r\.yml:1\): the command exited with status 1/);
});

test('skip leaves an item out of a loop', async () => {
  const { records } = await run(`
tasks: [{ name: all, each: [1, 2, 3], onError: skip, iteratee: { exec: "test \${item} != 2 && echo \${item}" } }]${outputs('all')}`);
  expect(records).toEqual([{ all: [1, 3] }]);
});

test('print gives way to outputs, and an exact number keeps its digits', async () => {
  const { stdout, stderr } = await run(
    `inputs: [{ name: n, type: integer }]\ntasks: [{ print: "n is \${n}" }]${outputs('n')}`,
    '--input n=9007199254740993',
  );
  expect([stdout, stderr]).toEqual(['{"n":9007199254740993}\n', 'n is 9007199254740993\n']);
});

test('a timeout aborts the signal of a handler', async () => {
  const { status, stderr } = await run('handlers: { hang: hang.mjs }\ntasks: [{ type: hang, timeout: 50ms }]');
  expect(status).toBe(1);
  expect(stderr).toMatch(/aborted.*timed out/s);
});

test('a handler whose promise never settles fails the job', async () => {
  const { status, stderr } = await run('handlers: { hang: hang.mjs }\ntasks: [{ type: hang }]');
  expect([status, stderr]).toEqual([1, expect.stringContaining('never settles')]);
});

test('a dead letter from a loop names its record and element', async () => {
  const box = project({
    ...FILES,
    'r.yml': 'pipeline: [{ pull: in.ndjson }, { each: parts, iteratee: { fail: x, deadLetter: dead.ndjson } }]',
  });
  expect((await box.sh('pipeline run r.yml')).status).toBe(3);
  const places = box.lines('dead.ndjson').map((line) => JSON.parse(line).place);
  expect(places).toEqual(['in.ndjson:1, item 1', 'in.ndjson:1, item 2']);
});

test('rest calls a service', async () => {
  const { url } = await httpServer(({ query }) => query);
  const { records } = await run(`tasks: [{ type: rest, url: "${url}/?q=\${'a b'}", name: a }]${outputs('a')}`);
  expect(records).toEqual([{ a: { q: 'a b' } }]);
});

test('--lock keeps runs apart under any name of the file, and success is silent', async () => {
  const box = project({ 'r.yml': `tasks:\n  - exec: touch began; ${waitFor('go')}` });
  const first = box.start('exec pipeline run r.yml --lock');
  await until(() => box.exists('began'));
  const second = await box.sh('ln -s r.yml other.yml; pipeline run other.yml --lock --deadline 20s');
  expect(second.stderr).toContain(`locked by process ${first.pid}`);
  expect(second.status).toBe(1);
  box.write('go', '');
  expect(await first.done).toMatchObject({ status: 0, stdout: '', stderr: '' });
  expect(await box.sh('pipeline run r.yml --lock')).toMatchObject({ status: 0, stdout: '', stderr: '' });
});
