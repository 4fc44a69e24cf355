import { expect, test } from 'vitest';
import { sandbox } from '../support/shell.js';

const LONG = `{"text":"${'x'.repeat(100)}"`;

test.each([
  [`${LONG},"n":NaN}`, 'NaN and Infinity are not JSON'],
  [`${LONG},"n":[-Infinity]}`, 'NaN and Infinity are not JSON'],
  [`${LONG},}`, 'a comma has nothing after it'],
  [`${LONG}},`, 'a comma has nothing after it'],
  [`${LONG}}\r${LONG}}`, 'a bare carriage return'],
])('a mistake past the excerpt is named: %#', async (line, cause) => {
  const { status, stderr } = await sandbox().sh('process', { input: `{}\n${line}\n` });
  expect([status, stderr]).toEqual([1, expect.stringMatching(new RegExp(`stdin:2: not valid JSON.*${cause}`))]);
});

test('what stands inside a string is not taken for the mistake', async () => {
  const { stderr } = await sandbox().sh('process', { input: '{}\n{"a":"x: NaN,}" oops}\n' });
  expect(stderr).toBe('pipeline: stdin:2: not valid JSON: {"a":"x: NaN,}" oops}\n');
});
