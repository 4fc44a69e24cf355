import { join } from 'node:path';
import { expect, test } from 'vitest';
import { ROOT, sandbox, until } from '../support/shell.js';

const FOLDER = join(ROOT, 'recipes/resilience');

async function demo() {
  const box = sandbox();
  const service = box.start(`exec node ${join(ROOT, 'recipes/demo/service.js')} 0`);
  const api = (await until(() => service.stdout)).trim();
  return {
    box,
    get: async (path) => (await fetch(api + path)).json(),
    async run(name, ...inputs) {
      const flags = [`api=${api}`, ...inputs].map((input) => `--input ${input}`).join(' ');
      const result = await box.sh(`pipeline run ${FOLDER}/${name}.yml ${flags} --stats-file stats.json`);
      expect(result.status, result.stderr).toBe(0);
      return { ...result, stats: JSON.parse(box.read('stats.json')) };
    },
  };
}
const column = ({ records }, name) => records.map((record) => record[name]).join(' ');

test('the demo service says hello', async () => {
  expect(await (await demo()).get('/hello')).toEqual({ hello: 'world' });
});

test('protected-call', async () => {
  const result = await (await demo()).run('protected-call');
  expect(column(result, 'status')).toBe('shipped shipped shipped unknown shipped shipped');
});

test('stale-cache', async () => {
  const { run, box } = await demo();
  for (const staleHits of [0, 1]) {
    expect(await run('stale-cache', 'fresh=1ms', `folder=${box.path('cache')}`)).toMatchObject({
      records: [{ rates: { EUR: 0.9 } }],
      stats: { cache: { staleHits } },
    });
  }
});

test('validate-enrich-store', async () => {
  const { run, get } = await demo();
  expect((await run('validate-enrich-store')).stderr).toMatch(/total.*1 failed record logged/s);
  expect(column({ records: await get('/store') }, 'tier')).toBe('gold silver gold unknown silver');
});

test('parallel-items', async () => {
  const { records, stats } = await (await demo()).run('parallel-items');
  expect(records).toEqual([{ labels: Array.from({ length: 12 }, (_, index) => `L-${index + 1}`) }]);
  expect(stats.elapsedMs).toBeGreaterThan(1000);
});

test('priority-routing', async () => {
  // The second page may arrive at any time, so only the first has a fixed order.
  const { records } = await (await demo()).run('priority-routing');
  expect(records.map(({ id }) => id).filter((id) => id <= 4)).toEqual([1, 4, 3, 2]);
});

test('lazy-analysis', async () => {
  const { records, stats } = await (await demo()).run('lazy-analysis');
  expect(records.filter(({ risk }) => risk !== 'not analysed')).toEqual([
    { id: 3, risk: 'high' },
    { id: 6, risk: 'low' },
  ]);
  // Three pages and two analyses.
  expect(stats.execution.calls).toBe(5);
});

test('breaker-per-service', async () => {
  const result = await (await demo()).run('breaker-per-service');
  expect(column(result, 'outcome')).toBe(`http ok http ok${' breaker ok'.repeat(4)}`);
});

test('tiered-search', async () => {
  const { run } = await demo();
  for (const [q, from] of Object.entries({ lamp: 'index', lantern: 'replica', anvil: 'archive', kite: 'nowhere' }))
    expect((await run('tiered-search', `q=${q}`)).records).toEqual([{ from, hits: from === 'nowhere' ? [] : [q] }]);
});

test('their own cases pass, and check has nothing to say', async () => {
  const { status, stdout, stderr } = await sandbox().sh(
    `recipes=$(ls ${FOLDER}/*.yml | grep -v test.yml); pipeline test $recipes && pipeline check $recipes`,
  );
  expect(status, stdout + stderr).toBe(0);
  expect(stdout + stderr).not.toContain('warning');
});
