import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { ROOT, sandbox } from '../support/shell.js';

const FOLDER = join(ROOT, 'recipes');
const files = readdirSync(FOLDER, { recursive: true }).filter((name) => /\.ya?ml$/.test(name));
const pathOf = (name) => `'${join(FOLDER, name)}'`;

test('every recipe passes its check without a warning', async () => {
  const result = await sandbox().sh(`pipeline check ${files.map(pathOf).join(' ')}`);
  expect(result).toMatchObject({ status: 0, stdout: '', stderr: '' });
});

test.each(files.filter((name) => name.includes('.test.')))('the cases of %s pass', async (name) => {
  const { status, stdout, stderr } = await sandbox().sh(`pipeline test ${pathOf(name)}`);
  expect(status, stdout + stderr).toBe(0);
  expect(stdout).toMatch(/^[1-9]\d* passed, 0 failed$/m);
});

test('the demo prices every paid order', async () => {
  const { status, stdout, stderr } = await sandbox().sh(`pipeline run ${pathOf('demo.yml')}`);
  expect(status, stderr).toBe(0);
  expect(stdout).toMatch(/^north +43 +9 +1620\.5\nwest +43 +0 +1612\.5\nsouth +43 +0 +1600\neast +43 +9 +1570\.5$/m);
});

test('the pipelining recipe takes six sets through three stages', async () => {
  const box = sandbox();
  const { status } = await box.sh(`pipeline run ${pathOf('pipelining.yml')} -i concurrency=2 --stats-file s.json`);
  expect(status).toBe(0);
  const stages = JSON.parse(box.read('s.json')).stages.filter(({ name }) => name.includes('pipelining.yml'));
  expect(stages.map(({ out }) => out)).toEqual([6, 6, 6]);
});
