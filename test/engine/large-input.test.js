import { afterAll, beforeAll, expect, test } from 'vitest';
import { ndjson, sandbox, until } from '../support/shell.js';

// Enough bytes for the shape reader and for worker threads.
const COUNT = 300_000;
const recordAt = (id) => ({ id, group: `g${id % 7}`, ...(id % 5 === 0 && { extra: [id] }), text: 'x'.repeat(150) });
const records = Array.from({ length: COUNT }, (_, id) => recordAt(id));
const box = sandbox({}, afterAll);

beforeAll(() => {
  box.write('large.ndjson', records);
  box.write('damaged.ndjson', `${ndjson(records.slice(0, 250_000))}{"id":\n${ndjson(records.slice(250_000))}`);
});

test.each([
  ['a file', 'process STEPS large.ndjson'],
  ['a pipe', 'cat large.ndjson | process STEPS'],
])('from %s, every record comes out once and in order', async (_, script) => {
  box.write(
    'expected',
    records.filter(({ id }) => id % 3 > 0).map((record) => ({ ...record, twice: record.id * 2 })),
  );
  const { status, stderr } = await box.sh(
    `${script.replace('STEPS', "--filter 'id % 3' --set 'twice=id * 2'")} | cmp - expected`,
  );
  expect({ status, stderr }).toEqual({ status: 0, stderr: '' });
});

test('totals from several threads merge in the order of the input', async () => {
  const totals = '{n: count(), sum: sum(id), first: first(id), last: last(id), most: max(id)}';
  const result = await box.sh(`process --aggregate '${totals}' --group-by group large.ndjson`);
  const expected = Array.from({ length: 7 }, (_, first) => {
    const ids = records.map(({ id }) => id).filter((id) => id % 7 === first);
    return {
      group: `g${first}`,
      n: ids.length,
      sum: ids.reduce((a, b) => a + b),
      first,
      last: ids.at(-1),
      most: ids.at(-1),
    };
  });
  expect(result.records).toEqual(expected);
});

test('a bad line far into the input is named by its number, after exactly the records before it', async () => {
  const { stdout, stderr } = await box.sh('process --pick id damaged.ndjson | tail -n 1');
  expect(stdout).toBe('{"id":249999}\n');
  expect(stderr).toMatch(/^pipeline: damaged\.ndjson:250001: not valid JSON/);
});

test('a later stage still knows the line that a record came from', async () => {
  const { stderr, status } = await box.sh("process --filter 'id == 290000' --exec 'exit 7' large.ndjson");
  expect(status).toBe(1);
  expect(stderr).toContain('large.ndjson:290001');
});

test('a reader that takes nothing holds the source back', async () => {
  const started = box.start(
    'exec 3<&0; { cat large.ndjson; touch all-read; } | process --set a=1 | { head -n 1; read -r _ <&3; wc -l; }',
  );
  await until(() => started.stdout);
  await box.sh('process --pick id large.ndjson > /dev/null');
  expect(box.exists('all-read')).toBe(false);
  started.stdin.end('\n');
  await started.done;
  expect(box.exists('all-read')).toBe(true);
});
