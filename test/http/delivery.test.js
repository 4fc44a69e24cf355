import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { httpServer } from '../support/http.js';
import { ndjson, numbered, parseLines, SAMPLES, sandbox } from '../support/shell.js';

const QUAKES = join(SAMPLES, 'earthquakes.json');
if (!existsSync(QUAKES)) console.warn('SKIPPED: these tests need the sample earthquakes.json');

test
  .skipIf(!existsSync(QUAKES))
  .each([
    `pull ${QUAKES} --items features | process --filter 'properties.mag >= 4.5' --map '{id, mag: properties.mag}' | push $URL --batch-size 20`,
    'pipeline run quakes.yml',
  ])('85 strong earthquakes arrive in five requests: %s', async (script) => {
  const [box, { url, requests }] = [sandbox(), await httpServer()];
  box.write(
    'quakes.yml',
    `pipeline:
  - { pull: ${QUAKES}, items: features }
  - filter: properties.mag >= 4.5
  - map: "{id, mag: properties.mag}"
  - { push: "${url}", batchSize: 20 }`,
  );
  expect(await box.sh(script, { env: { URL: url } })).toMatchObject({ status: 0, stdout: '', stderr: '' });
  expect(requests.map(({ json }) => json.length)).toEqual([20, 20, 20, 20, 5]);
  expect(Object.keys(requests[0].json[0])).toEqual(['id', 'mag']);
});

test.each([
  ['', 'POST application/json', ['{"id":0}', '{"id":1}', '{"id":2}']],
  ['--method put --batch-size 2', 'PUT application/json', ['[{"id":0},{"id":1}]', '[{"id":2}]']],
  ['--batch-bytes 19', 'POST application/json', ['[{"id":0},{"id":1}]', '[{"id":2}]']],
  ['--batch-size 3 --format ndjson', 'POST application/x-ndjson', [ndjson(numbered(3))]],
  [`--batch-size 3 --body '{"ids":\${$.map(r => r.id)}}'`, 'POST application/json', ['{"ids":[0,1,2]}']],
])('push URL %s', async (flags, kind, bodies) => {
  const { url, requests } = await httpServer();
  await sandbox().sh(`push ${url} ${flags}`, { input: numbered(3) });
  expect(requests.map(({ text }) => text)).toEqual(bodies);
  expect(`${requests[0].method} ${requests[0].headers['content-type']}`).toBe(kind);
});

test('a refused record stops the run, after those before it and before those behind it', async () => {
  const { url, requests } = await httpServer(({ json }, response) =>
    response.writeHead(json.id === 2 ? 400 : 204).end(),
  );
  const { status, stderr } = await sandbox().sh(`push ${url}`, { input: numbered(50) });
  expect([status, requests.length]).toEqual([1, 3]);
  expect(stderr).toMatch(/stdin:3: push .*400/);
});

describe('batches', () => {
  const refusingThree = (status) =>
    httpServer(({ json }, response) => (json.some(({ id }) => id === 3) ? response.writeHead(status).end() : json));

  test.each([
    ['push URL --batch-size 5 --dead-letter dead', 400],
    ['process --http URL --batch-size 5 --dead-letter dead', 500],
    ['pipeline run r.yml', 400],
  ])('%s halves a failed batch down to its bad record', async (script, refusal) => {
    const [box, { url, requests }] = [sandbox(), await refusingThree(refusal)];
    box.write('r.yml', `pipeline: [{pull: "-"}, {batch: 5}, {push: "${url}", deadLetter: dead}]`);
    expect((await box.sh(script.replace('URL', url), { input: numbered(10) })).status).toBe(3);
    expect(requests.map(({ json }) => json.length)).toEqual([5, 3, 2, 1, 1, 5]);
    expect(parseLines(box.read('dead')).flatMap(({ record }) => record)).toEqual([{ id: 3 }]);
  });

  test('one bad record among 500 costs a few requests, and the others arrive once and in order', async () => {
    const [box, { url, requests }] = [sandbox(), await refusingThree(422)];
    await box.sh(`push ${url} --batch-size 500 --dead-letter dead`, { input: numbered(500) });
    const taken = requests.flatMap(({ json }) => (json.some(({ id }) => id === 3) ? [] : json));
    expect([requests.length, taken]).toEqual([19, numbered(500).filter(({ id }) => id !== 3)]);
  });

  test('a busy server is spared the single tries', async () => {
    const [box, { url, requests }] = [sandbox(), await refusingThree(429)];
    await box.sh(`push ${url} --batch-size 5 --dead-letter dead`, { input: numbered(5) });
    expect([requests.length, parseLines(box.read('dead')).map(({ record }) => record)]).toEqual([1, numbered(5)]);
  });

  test('an open batch is sent when its time is up', async () => {
    let started;
    const { url, requests } = await httpServer(() => Boolean(started.stdin.end()));
    started = sandbox().start(`push ${url} --batch-size 100 --batch-wait 50ms`);
    started.stdin.write(ndjson(numbered(2)));
    await started.done;
    expect(requests.map(({ json }) => json)).toEqual([numbered(2)]);
  });

  test.each(['--http $URL', '--exec cat', '--module same.mjs'])('%s matches results by position', async (call) => {
    const [box, { url }] = [sandbox(), await httpServer(({ json }) => json)];
    box.write('same.mjs', 'export default (records) => records;');
    const script = `process ${call} --as same --batch-size 3 --concurrency 3`;
    const { records } = await box.sh(script, { input: numbered(10), env: { URL: url } });
    expect(records).toEqual(numbered(10).map((record) => ({ ...record, same: record })));
  });

  test('too few results are an error with --as, and the records without it', async () => {
    const run = (flags) => sandbox().sh(`process --exec 'head -1' ${flags} --batch-size 2`, { input: numbered(4) });
    expect((await run('--as x')).stderr).toContain('cannot be matched by position');
    expect((await run('')).records).toEqual([{ id: 0 }, { id: 2 }]);
  });
});
