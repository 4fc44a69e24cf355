import { describe, expect, it } from 'vitest';
import { parseYaml } from '../../src/recipe/yaml.ts';
import { cases, recipe } from '../support/cases.js';

describe('what YAML would misread', () => {
  it.each([
    'filter: !done',
    'filter: ! done',
    'filter: !done && x',
    'filter: !!done',
    'filter: !!done && x',
    'key: #',
    'key: a.* #b',
    'key: *.created',
    'exec: echo a #b',
    'send: {key: ${x}}',
    'pull: -',
    'filter: a ? b : c',
    'filter: "a" == b',
    'filter: [1, 2].includes(a)',
    'map: `a`',
    'exec: echo "a # b"',
  ])('%s is refused with the advice to quote it', (line) => {
    expect(() => parseYaml(`name: x\n${line}\n`, 'r.yml')).toThrow(/^r\.yml:\d:\d+: .*'quotes'/);
  });

  it.each([
    ['a: 01234', '01234'],
    ['a: 0x1F', '0x1F'],
    ['a: 1.10', '1.10'],
    ['a: 9007199254740993', '9007199254740993'],
    ['a: 3 #tries', '3'],
    ['a: no', 'no'],
    ['a: 2026-01-01', '2026-01-01'],
    ['a: b # ${comment}', 'b'],
    ['\ufeff---\r\na: b\r\n', 'b'],
    ['x: &x {a: b}\n<<: *x', 'b'],
    ['a: !!str 12', '12'],
  ])('%j keeps its value', (text, value) => {
    expect(String(parseYaml(text, 'r.yml').value.a)).toBe(value);
  });

  it.each([
    ['a: 1\na: 2', 'given twice'],
    ['a: {b: f(1), b: 2}', 'given twice'],
    ['a:\n\tb: 1', 'tabs'],
    ['a: &a [*a]', 'contains itself'],
    [`a: ${'['.repeat(100_000)}`, 'r.yml:1'],
  ])('refuses mistake %#', (text, message) => expect(() => parseYaml(text, 'r.yml')).toThrow(message));
});

cases(
  'recipe files',
  {
    'a call with commas in a flow mapping': recipe('- map: {a: Math.max(x, y), b: Math.min(x, y), c: Math.pow(x, y)}', {
      out: '{"a":2,"b":1,"c":1}',
    }),
    'a comment in a flow mapping': recipe('- map: {a: x, # ${the first}\n    b: y}', { out: '{"a":1,"b":2}' }),
    'a comma in the text of a flow mapping': recipe('- var: {value: {text: hello, world}}', {
      status: 2,
      err: '"world" as a key',
    }),
    'a quoted word could be text or a field': recipe('- set:\n    a: "x"', {
      status: 2,
      err: 'could be a field or text',
    }),
    'a zip code in set stays as written': recipe('- set:\n    zip: 01234', { status: 2, err: '"01234"' }),
    'an environment value full of punctuation stays that text': recipe('- map: ${$env.ODD} # ${nothing}', {
      env: { ODD: `a: [b] #c\n- "d' \${x}` },
      out: JSON.stringify(`a: [b] #c\n- "d' \${x}`),
    }),
    'a target that is an input may take retries': {
      files: { 'r.yml': "inputs: [{name: to, required: true}]\npipeline:\n- pull: '-'\n- push: ${to}\n  retry: 2\n" },
      run: 'pipeline check r.yml 2>said && ! grep effect said',
    },
    'an empty file': { files: { 'r.yml': '' }, run: 'pipeline run r.yml', status: 2, err: 'r.yml:1' },
    'UTF-16': {
      files: { 'r.yml': Buffer.from('\ufeffname: x\n', 'utf16le') },
      run: 'pipeline run r.yml',
      status: 2,
      err: 'UTF-8',
    },
  },
  { input: '{"x":1,"y":2}\n' },
);
