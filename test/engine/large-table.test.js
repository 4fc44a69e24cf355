import { expect, test } from 'vitest';
import { sandbox } from '../support/shell.js';

// Enough bytes for worker threads.
const COUNT = 150_000;
const PADDING = 'é'.repeat(40);
const tableOf = (records) =>
  `id,note\n${records.map(({ id, note }) => `${id},"${note.replaceAll('"', '""')}"\n`).join('')}`;

// A block that starts inside such a cell looks like a table of its own.
const LIKE_ROWS = `${PADDING}\n1,x\n2,y\n`;

test.each([
  ['no', () => false],
  ['a few', (id) => id % 10 === 0],
  ['nothing but', () => true],
])('a table with %s cells of several lines is read whole and in order', async (_, hasBreaks) => {
  const box = sandbox();
  const records = Array.from({ length: COUNT }, (_, id) => ({
    id: `${id}`,
    note: hasBreaks(id) ? LIKE_ROWS : `"${PADDING}`,
  }));
  box.write('in.csv', tableOf(records));
  box.write('expected', records);
  expect(await box.sh('pull in.csv | cmp - expected')).toMatchObject({ status: 0, stderr: '' });
});

test.each([
  ['a ragged row', Buffer.from('1,2,3\n'), 'this row has 3 cells'],
  ['a byte that is not UTF-8', Buffer.from('1,\xe9\n', 'latin1'), 'these bytes are not UTF-8'],
])('%s far into a table is named by its line, after exactly the rows before it', async (_, bad, message) => {
  const box = sandbox();
  const good = tableOf(Array.from({ length: COUNT }, (_, id) => ({ id, note: id % 1000 ? PADDING : 'a\nb' })));
  box.write('in.csv', Buffer.concat([Buffer.from(good), bad, Buffer.from(good.slice('id,note\n'.length))]));
  const { stdout, stderr } = await box.sh('pull in.csv | wc -l');
  expect(Number(stdout)).toBe(COUNT);
  expect(stderr).toContain(`in.csv:${good.split('\n').length}: ${message}`);
});

test('a limit ends the reading of a large table from a pipe that stays open', async () => {
  const box = sandbox();
  const started = box.start(`pull --format csv --limit ${COUNT} | wc -l`);
  started.stdin.write(tableOf(Array.from({ length: COUNT }, (_, id) => ({ id, note: PADDING }))));
  expect(Number((await started.done).stdout)).toBe(COUNT);
});
