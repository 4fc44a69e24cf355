import { readdirSync, readFileSync } from 'node:fs';
import { gunzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { httpServer } from '../support/http.js';
import { ROOT } from '../support/shell.js';
import { project } from './support.js';

test.each(['hello', 'split-and-stitch', 'handlers/slugs', 'worker/word-count'])('%s passes its cases', async (name) => {
  const { status, stdout, stderr } = await project().sh(`pipeline test ${ROOT}recipes/${name}.yml`);
  expect(status, stdout + stderr).toBe(0);
});

test('hello greets, and calls its service or falls back', async () => {
  const { url, close } = await httpServer(() => ({ message: 'hi' }));
  const hello = () => project().sh(`pipeline run ${ROOT}recipes/hello.yml --input who=you --input url=${url}/hello`);
  const { records, stderr } = await hello();
  expect(records).toEqual([{ greeting: 'Hello, you!', lucky: expect.any(Number), answer: { message: 'hi' } }]);
  expect(stderr).toBe(`Hello, you! Your lucky number is ${records[0].lucky}.\n`);
  close();
  expect((await hello()).records[0].answer).toBe('The service did not answer.');
});

test('the example handler makes slugs', async () => {
  const { records } = await project().sh(`pipeline run ${ROOT}recipes/handlers/slugs.yml`);
  expect(records).toEqual([{ slugs: ['hello-world', 'creme-brulee'] }]);
});

test('the exported types accept the example handler, and refuse a wrong one', async () => {
  const slug = readFileSync(`${ROOT}recipes/handlers/slug.js`, 'utf8');
  const box = project({ 'right.js': slug, 'wrong.js': slug.replace('words.join(separator)', 'words.length') });
  const { stdout } = await box.sh(
    `mkdir node_modules; ln -s ${ROOT} node_modules/pipeline; ${ROOT}node_modules/.bin/tsc --noEmit --strict --allowJs --checkJs *.js`,
  );
  expect(stdout).toMatch(/^wrong\.js.*not assignable/);
});

test.each(['', 'abc'.repeat(100)])('split and stitch leaves just the result, and overwrites none', async (text) => {
  const box = project({ "it's a $file": text });
  const command = `pipeline run ${ROOT}recipes/split-and-stitch.yml --local --input chunkBytes=64 --input file="$(ls | head -1)"`;
  expect(await box.sh(command)).toMatchObject({ status: 0, stderr: '' });
  expect(gunzipSync(readFileSync(box.path("it's a $file.gz"))).toString()).toBe(text);
  expect((await box.sh(command)).stderr).toContain('already exists');
  expect(readdirSync(box.folder)).toHaveLength(2);
});
