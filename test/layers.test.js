import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { expect, test } from 'vitest';
import { ROOT } from './support/shell.js';

const LAYERS = [
  'cli',
  'jobs',
  'recipe',
  'steps',
  'connectors',
  'policy',
  'formats',
  'fuse',
  'expr',
  'observe',
  'engine',
  'json',
  'core',
];
const SOURCE = join(ROOT, 'src');
const files = readdirSync(SOURCE, { recursive: true }).filter((name) => name.endsWith('.ts'));
const importsOf = (file) =>
  [...readFileSync(join(SOURCE, file), 'utf8').matchAll(/(?:from |import\()'([^']+)'/g)].map((match) => match[1]);
const rankOf = (file) => LAYERS.indexOf(file.split('/')[0]);

test('every folder of the source is a layer', () => {
  expect(readdirSync(SOURCE).sort()).toEqual(LAYERS.toSorted());
});

test('imports point down the layers', () => {
  const upward = files.flatMap((file) =>
    importsOf(file)
      .filter((name) => name.startsWith('.') && name.endsWith('.ts'))
      .filter((name) => rankOf(relative(SOURCE, join(SOURCE, dirname(file), name))) < rankOf(file))
      .map((name) => `${file} imports ${name}`),
  );
  expect(upward).toEqual([]);
});

test('only the command line knows commander', () => {
  expect(files.filter((file) => importsOf(file).includes('commander'))).toEqual(['cli/parse.ts']);
});
