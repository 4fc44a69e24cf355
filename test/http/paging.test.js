import { describe, expect, test } from 'vitest';
import { httpServer } from '../support/http.js';
import { numbered, parseLines, sandbox, until } from '../support/shell.js';

const ALL = numbered(5);
const from = (start) => ALL.slice(Number(start), Number(start) + 2);
const nextAfter = (at) => (Number(at) + 2 < ALL.length ? `/?at=${Number(at) + 2}` : null);

describe('pagination', () => {
  test.each([
    [
      '--paginate link',
      3,
      ({ query: { at = 0 } }, response) => {
        if (nextAfter(at)) response.setHeader('link', `</>; rel="first", <${nextAfter(at)}>; title="a,b"; rel="next"`);
        return from(at);
      },
    ],
    [
      '--items data --paginate next:more.url',
      3,
      ({ query: { at = 0 } }) => ({ data: from(at), more: { url: nextAfter(at) } }),
    ],
    [
      '--items data --paginate next:next',
      3,
      ({ query: { at = 0 } }, response) =>
        response.end(`\ufeff${JSON.stringify({ data: from(at), next: nextAfter(at) })}`),
    ],
    [
      "--items data --paginate 'cursor:after:data.at(-1).id'",
      4,
      ({ query: { after = -1 } }) => ({ data: from(Number(after) + 1) }),
    ],
    [
      "--items data --paginate 'cursor:after:data.at(-1).id' --while more",
      3,
      ({ query: { after = -1 } }) => ({ data: from(Number(after) + 1), more: after < 2 }),
    ],
    [
      `--items data --paginate cursor::token --body '{"after": \${$page}}'`,
      3,
      ({ json: { after } }) => ({ data: from(after), token: after < 4 ? after + 2 : null }),
    ],
    ['--paginate page:p', 4, ({ query }) => from((query.p - 1) * 2)],
    ['--paginate offset:skip', 4, ({ query }) => from(query.skip)],
    ['--paginate page:p --format json', 4, ({ query }) => (query.p > 3 ? null : from((query.p - 1) * 2))],
    ['--items data --paginate page:p', 4, ({ query }) => ({ data: query.p > 3 ? null : from((query.p - 1) * 2) })],
    [
      '--paginate offset:skip --accept 404',
      4,
      ({ query }, response) => (query.skip > 4 ? response.writeHead(404).end('no') : from(query.skip)),
    ],
    [
      '--paginate offset:skip --numbers id',
      4,
      ({ query }, response) =>
        response.setHeader('content-type', 'text/csv').end(['id', ...from(query.skip).map(({ id }) => id)].join('\n')),
    ],
  ])('%s reads every record in %i requests', async (flags, count, handle) => {
    const server = await httpServer(handle);
    const { records, stderr, status } = await sandbox().sh(`pull ${server.url} ${flags}`);
    expect({ records, stderr, status }).toEqual({ records: ALL, stderr: '', status: 0 });
    expect(server.requests).toHaveLength(count);
  });

  test.each(['next:next', 'cursor:c:next', 'page:p', 'offset:o'])('%s fails on a loop', async (how) => {
    const server = await httpServer(() => ({ data: [1], next: '/again' }));
    const { status, stderr } = await sandbox().sh(`pull ${server.url} --items data --paginate ${how}`);
    expect([status, stderr]).toEqual([1, expect.stringContaining('loop')]);
  });

  test.each(["/a/../b?s=x%2fy+z&t='{1}'&&", "?s=x%2fy&t='1'"])('the link %s is requested as given', async (link) => {
    const server = await httpServer(({ url }) => ({ next: url === '/list?size=2' ? link : null }));
    await sandbox().sh(`pull ${server.url}/list?size=2 --paginate next:next`);
    expect(server.requests[1].url).toBe(link[0] === '/' ? link : `/list${link}`);
  });

  test.each([
    ['ignores the page number', 'page:p', () => ({ data: [1], time: performance.now() }), [1]],
    ['wraps around', 'page:p', ({ query }) => ({ data: [(query.p - 1) % 3] }), [0, 1, 2]],
    [
      'names empty pages for ever',
      'cursor:p:next',
      ({ query: { p = 0 } }) => ({ data: p === '2' ? [2] : [], next: Number(p) + 1 }),
      [2],
    ],
  ])('an API that %s is a loop too, and nothing is repeated', async (_, how, handle, records) => {
    const result = await sandbox().sh(`pull ${(await httpServer(handle)).url} --items data --paginate ${how}`);
    expect(result).toMatchObject({ status: 1, records, stderr: expect.stringContaining('loop') });
  });

  test('a link to another origin gets no credentials', async () => {
    const other = await httpServer();
    const server = await httpServer(() => ({ next: other.url }));
    await sandbox().sh(
      `pull http://me:hunter22@127.0.0.1:${server.port} -H 'X-Api-Key: hunter22' --paginate next:next`,
    );
    expect(Object.keys(other.requests[0].headers).join()).not.toMatch(/authorization|key/);
  });

  test('a mistyped token is pointed out', async () => {
    const server = await httpServer(() => ({ data: [1], next: '/2' }));
    const { stderr } = await sandbox().sh(`pull ${server.url} --items data --paginate next:nxet`);
    expect(stderr).toMatch(/nxet.*next/);
  });

  test('a limit stops endless pages', async () => {
    const server = await httpServer(({ query }) => [query.p]);
    expect((await sandbox().sh(`pull ${server.url} --paginate page:p --limit 2`)).records).toEqual(['1', '2']);
    expect(server.requests.length).toBeLessThan(5);
  });
});

describe('state', () => {
  /** Newest first, five a page, from `since` on. Three records share each time. */
  async function api(count, onRequest = () => {}) {
    const rows = [];
    const grow = (more) => {
      for (let n = 0; n < more; n++) rows.unshift({ id: rows.length, at: Math.floor(rows.length / 3) });
    };
    grow(count);
    const server = await httpServer(
      async ({ query: { since = 0, p } }, response) =>
        (await onRequest(Number(p), response)) ??
        rows.filter(({ at }) => at >= Number(since)).slice((p - 1) * 5, p * 5),
    );
    const flags = '--paginate page:p --state state --cursor at';
    return { grow, rows, flags, url: server.url, pull: `pull '${server.url}?since=\${$cursor}' ${flags} --since 0` };
  }
  const ids = ({ records }) => records.map(({ id }) => id);

  test('later runs neither miss nor repeat records at the boundary', async () => {
    const [box, { pull, grow }] = [sandbox(), await api(7)];
    expect(ids(await box.sh(pull))).toEqual([6, 5, 4, 3, 2, 1, 0]);
    expect(ids(await box.sh(pull))).toEqual([]);
    grow(1);
    expect(ids(await box.sh(pull))).toEqual([7]);
    grow(2);
    expect(ids(await box.sh(pull))).toEqual([9, 8]);
  });

  test('where the URL has no cursor, old records are left out here', async () => {
    const [box, { url, flags, grow }] = [sandbox(), await api(7)];
    expect(ids(await box.sh(`pull ${url} ${flags} --since 1`))).toEqual([6, 5, 4, 3]);
    grow(1);
    expect(ids(await box.sh(`pull ${url} ${flags} --since 1`))).toEqual([7]);
  });

  test.each(['', '--fallback []', '--limit 3', '| process --exec false'])(
    'an incomplete run does not advance: %s',
    async (rest) => {
      let isBroken = true;
      const { pull } = await api(12, (page, response) =>
        isBroken && page === 2 ? response.writeHead(500).end() : undefined,
      );
      const box = sandbox();
      await box.sh(`${pull} ${rest}`);
      isBroken = false;
      expect((await box.sh(pull)).records).toHaveLength(12);
    },
  );

  test('its pages never come from a cache', async () => {
    const [box, { url, grow }] = [sandbox(), await api(0)];
    box.write(
      'r.yml',
      `defaults: {cache: 1h, cacheDir: cache}\npipeline: [{pull: "${url}", paginate: "page:p", state: state, cursor: at}]`,
    );
    await box.sh('pipeline run r.yml');
    grow(1);
    expect(ids(await box.sh('pipeline run r.yml'))).toEqual([0]);
  });

  test('an ascending cursor advances as far as was delivered', async () => {
    const server = await httpServer(({ query }) => ALL.slice(Number(query.from)));
    const box = sandbox();
    const pull = `pull '${server.url}?from=\${$cursor}' --state state --cursor id --cursor-ascending --since 0`;
    expect(ids(await box.sh(`${pull} --limit 2`))).toEqual([0, 1]);
    expect(ids(await box.sh(pull))).toEqual([2, 3, 4]);
  });

  test('runs killed at scattered points miss no record', async () => {
    let steps = 0;
    const { pull, grow, rows } = await api(0, () => void steps++);
    const target = await httpServer(() => ++steps);
    const box = sandbox();
    const script = `${pull} | push ${target.url} --throttle 1/5ms`;
    for (const killAt of [1, 9, 4, 35, 16, 3]) {
      grow(8);
      steps = 0;
      const started = box.start(script);
      await until(() => steps >= killAt || started.status !== undefined);
      started.killGroup('SIGKILL');
      await started.done;
    }
    expect(await box.sh(script)).toMatchObject({ status: 0, stderr: '' });
    expect(new Set(target.requests.map(({ json }) => json.id)).size).toBe(rows.length);
    expect(parseLines((await box.sh(pull)).stdout)).toEqual([]);
  });
});
