import { spawnSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import Ajv from 'ajv';
import { describe, expect, test } from 'vitest';
import { parse } from 'yaml';
import { generatedFiles } from '../../scripts/generated/files.ts';
import { lacks, ROOT, sandbox } from '../support/shell.js';

const files = generatedFiles();
const read = (path) => readFileSync(join(ROOT, path), 'utf8');
const filesIn = (folder) => readdirSync(join(ROOT, folder), { recursive: true }).map((name) => `${folder}/${name}`);

test('the generated files are up to date', () => {
  const advice = 'Run: npm run generate';
  expect([...filesIn('man'), ...filesIn('schema'), 'package.json'].sort(), advice).toEqual([...files.keys()].sort());
  expect(
    [...files.keys()].filter((path) => read(path) !== files.get(path)),
    advice,
  ).toEqual([]);
});

describe.skipIf(lacks('mandoc', !spawnSync('mandoc', ['-T', 'lint'], { input: '' }).error))('man pages', () => {
  test('have no warnings', async () => {
    const box = sandbox();
    for (const [path, text] of files) box.write(path, text);
    expect(await box.sh('mandoc -T lint -W warning man/*')).toMatchObject({ status: 0, stdout: '', stderr: '' });
  });

  test('show examples as they must be typed', async () => {
    const { stdout } = await sandbox().sh('mandoc -T utf8', { input: files.get('man/pipeline-push.1') });
    expect(stdout).toContain("push --exec './notify.sh ${id}' --dead-letter failed.ndjson");
  });
});

describe('the schema', () => {
  const validate = new Ajv({ strictTypes: false, allowMatchingProperties: true }).compile(
    JSON.parse(files.get('schema/recipe.schema.json')),
  );
  const recipes = filesIn('recipes').filter((path) => /(?<!\.test)\.ya?ml$/.test(path));

  test.each(recipes)('accepts %s', (path) => {
    expect(validate(parse(read(path)))).toBe(true);
  });

  test.each([
    ['pipeline: [{type: http, url: x, on-error: skip}]', true],
    ['pipeline: [{http: {url: x, on_error: "${mode}"}}]', true],
    ['pipeline: [{rest: x, headers: {a: b}}, message.ack]', true],
    ['pipeline: [{pull: null, exec: ls, limit: 3}]', true],
    ['tasks: [{fork: [[{print: a}], [{print: b}]]}]', true],
    ['{inputs: {a: 1, b: {type: integer}}, tasks: [{print: a}]}', true],
    ['{handlers: {resize: ./r.js}, tasks: [{resize: {width: 1}}]}', true],
    ['tasks: [{resize: {width: 1}}]', false],
    ['pipeline: [{fitler: a}]', false],
    ['pipeline: [{http: x, retries: 3}]', false],
    ['pipeline: [{http: {url: x, retries: 3}}]', false],
    ['pipeline: [{http: x, on-error: ignore}]', false],
    ['pipeline: [{http: x, concurrency: 0}]', false],
    ['pipeline: [{pull: x, paginate: links}]', false],
    ['tasks: [{each: a, iteratee: [{exce: ls}]}]', false],
    ['tasks: [{switch: a, cases: {b: [{exce: ls}]}}]', false],
    ['{inputs: [{name: a, requried: true}], tasks: [{print: a}]}', false],
    ['{defaults: {retyr: 1}, tasks: [{print: a}]}', false],
    ['pipline: [{print: a}]', false],
  ])('%s is valid: %s', (recipe, isValid) => {
    expect(validate(parse(recipe))).toBe(isValid);
  });
});

test('the build ships the licences of the libraries in the bundle', () => {
  const notices = read('dist/THIRD-PARTY-NOTICES.txt');
  for (const name of ['acorn', 'commander', 'fastest-levenshtein', 'lossless-json', 'p-retry', 'split2'])
    expect(notices).toMatch(new RegExp(`^${name} \\d.*\n\n(?:.*\n){0,4}.*Copyright`, 'm'));
});
