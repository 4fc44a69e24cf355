import { appendFileSync, chmodSync, existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { gunzipSync, gzipSync } from 'node:zlib';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { httpServer } from '../support/http.js';
import { hasRabbitMq, startRabbitMq } from '../support/rabbitmq.js';
import { lacks, ndjson, parseLines, ROOT, sandbox, until } from '../support/shell.js';

const read = (page) => readFileSync(join(ROOT, page), 'utf8');

/** A page's code blocks, by the heading above them. */
function sectionsOf(page) {
  const sections = new Map();
  for (const [, heading, language, code] of read(page).matchAll(/^#+ ([^\n]*)|^```(\w+)\n(.*?)^```/gms)) {
    if (heading) sections.set(heading, []);
    else [...sections.values()].at(-1).push({ language, code });
  }
  return sections;
}

const CUSTOMERS =
  'id,name,email,country\n1,Acme,a@acme.test,DE\n2,Globex,g at globex.test,FR\n3,Initech,i@initech.test,DE\n';
const DUMP = 'insert into t values (1);\n'.repeat(100_000);
const LATENCIES = [
  ['/', 10],
  ['/search', 200],
  ['/', 20],
  ['/cart', 80],
  ['/search', 400],
  ['/', 30],
].map(([path, latency]) => ({ path, latency }));

/** Stands for every host that ends in `.test`. */
async function services() {
  const state = { orders: [], imported: [], alerts: [], unknownCustomer: undefined };
  const server = await httpServer((request, response) => {
    const { path, query } = request;
    if (path === '/orders') {
      const [first, ...others] = state.orders
        .filter((order) => order.updated_at >= query.since)
        .slice(Number(query.page ?? 0));
      const next = `/orders?since=${query.since}&page=${Number(query.page ?? 0) + 1}`;
      if (others.length > 0) response.setHeader('link', `<${next}>; rel="next"`);
      return { data: first ? [first] : [] };
    }
    if (path === '/hook') return state.alerts.push(request.json.text);
    if (path === '/import' && request.json.every(({ email }) => email.includes('@')))
      return state.imported.push(...request.json);
    const id = Number(/^\/scores\/(\d+)$/.exec(path)?.[1]);
    return id && id !== state.unknownCustomer ? { value: id * 10 } : response.writeHead(422).end();
  });
  return Object.assign(state, server);
}

/** What each section needs around it, and what it must achieve beside the output that the page shows. */
const SCENES = {
  'README.md': {
    pipeline: {
      broker: true,
      async play({ run, box }) {
        await run();
        expect((await box.sh('msg receive --queue orders.dead --drain')).records).toEqual([{ id: 3 }]);
      },
      mayFail: true,
    },
  },
  'docs/cookbook.md': {
    'Sync what is new in an API': {
      async play({ run, box, api }) {
        const order = (id) => ({ id, updated_at: `2026-02-0${id}` });
        api.orders.push(order(1), order(2));
        await run();
        api.orders.push(order(3));
        await run();
        expect(parseLines(box.read('orders.ndjson'))).toEqual(api.orders);
        expect(api.requests.at(-1).query.since).toBe('2026-02-02');
      },
    },
    'Load a CSV file into an API': {
      async play({ run, box, api }) {
        await run(3);
        expect(api.imported.map(({ id }) => id)).toEqual([1, 3]);
        expect(parseLines(box.read('rejected.ndjson'))).toMatchObject([{ record: { id: 2 } }]);
      },
    },
    'Repair rejected records': {
      async play({ run, box, api }) {
        await box.sh(`pull customers.csv | push ${api.url}/import --batch-size 1 --dead-letter rejected.ndjson`);
        await run();
        expect(api.imported.at(-1)).toMatchObject({ id: '2', email: 'g@globex.test' });
      },
    },
    'Enrich a CSV file, and resume after a failure': {
      async play({ run, box, api }) {
        api.unknownCustomer = 3;
        await run(1);
        api.unknownCustomer = undefined;
        await run();
        const { records } = await box.sh('pull scored.csv');
        expect(records.map((row) => row['score.value'])).toEqual(['10', '20', '30']);
      },
    },
    'Alert on errors in a log': {
      files: { 'app.log': 'ERROR "disk" full\nINFO fine\nERROR "disk" full\n' },
      async play({ scripts: [script], box, api }) {
        box.start(script);
        await until(() => api.alerts.length > 0);
        appendFileSync(box.path('app.log'), 'ERROR no route\n');
        await until(() => api.alerts.length > 1);
        expect(api.alerts).toEqual(['ERROR "disk" full', 'ERROR no route']);
      },
    },
    'Repair a dead-letter queue': {
      broker: true,
      async play({ run, box }) {
        const invoices = ['EUR', 'eur'].map((currency, index) => ({ id: index + 1, currency }));
        await box.sh('msg send --queue invoices', { input: invoices });
        await box.sh('msg receive --queue invoices --drain --failure-action drop --exec false');
        await run();
        const { records } = await box.sh('msg receive --queue invoices --drain');
        expect(records.map(({ currency }) => currency)).toEqual(['EUR', 'EUR']);
      },
    },
    'Wait for a message in CI': {
      broker: true,
      files: { 'start-deploy.sh': `#!/bin/sh\nprintf '{"state":"%s"}\\n' started done | msg send deploy.$1.state\n` },
      async play({ run, box }) {
        chmodSync(box.path('start-deploy.sh'), 0o755);
        await run();
        expect((await box.sh('msg stat build-42')).status).not.toBe(0);
      },
    },
    'Find the ten slowest paths': {
      files: {
        'logs/a.ndjson.gz': gzipSync(ndjson(LATENCIES.slice(0, 3))),
        'logs/b.ndjson.gz': gzipSync(ndjson(LATENCIES.slice(3))),
      },
    },
    'Join two files': {
      files: {
        'orders.ndjson': [
          { id: 101, customer_id: 1, total: 250 },
          { id: 102, customer_id: 2, total: 40 },
        ],
      },
    },
    'Split, work in parallel, and stitch': {
      files: { 'dump.sql': DUMP },
      async play({ run, box }) {
        await run();
        expect(gunzipSync(readFileSync(box.path('dump.sql.gz'))).toString() === DUMP).toBe(true);
        expect(readdirSync(box.path('by-country'))).toEqual(['DE.csv', 'FR.csv']);
        expect(box.read('all.csv')).toBe(CUSTOMERS);
      },
    },
  },
  'docs/testing.md': { Check: {}, Graph: {}, Test: {}, 'Dry run': {} },
};

let broker;
const lacksBroker = lacks('RabbitMQ', hasRabbitMq);
beforeAll(async () => {
  if (!lacksBroker) broker = await startRabbitMq();
});
afterAll(() => broker?.remove());

describe.each(Object.entries(SCENES))('%s', (page, scenes) => {
  const sections = sectionsOf(page);
  // The commands that set the project up would run these tests again.
  const isExample = ({ language, code }) => language === 'sh' && !code.startsWith('npm ');

  test('every example has a scene', () => {
    const headings = [...sections].filter(([, blocks]) => blocks.some(isExample)).map(([heading]) => heading);
    expect(headings).toEqual(Object.keys(scenes));
  });

  for (const [heading, { broker: needsBroker, files, mayFail, play = ({ run }) => run() }] of Object.entries(scenes)) {
    test.skipIf(needsBroker && lacksBroker)(heading, async () => {
      const api = await services();
      const box = sandbox({ AMQP_URL: broker?.url });
      for (const [name, content] of Object.entries({ 'customers.csv': CUSTOMERS, ...files })) box.write(name, content);
      // Recipes are written as they are: the pages only check, draw and test those that name a host.
      for (const { language, code } of [...sections.values()].flat())
        if (language === 'yaml') box.write(/^# (.*)/.exec(code)[1], code);
      const blocks = sections.get(heading);
      const scripts = blocks.filter(isExample).map(({ code }) => code.replace(/https:\/\/\w+\.test/g, api.url));
      const shown = blocks.filter(({ language }) => language === 'text').map(({ code }) => code);
      async function run(expectedStatus = 0) {
        const { status, stdout, stderr } = await box.sh(`${mayFail ? '' : 'set -e\n'}${scripts.join('')}`);
        expect({ status, stdout }, stderr).toEqual({ status: expectedStatus, stdout: shown.join('') });
      }
      await play({ run, scripts, box, api });
    });
  }
});

const docs = readdirSync(join(ROOT, 'docs')).map((name) => `docs/${name}`);

test('the README lists every page of the docs', () => {
  expect(docs.filter((page) => !read('README.md').includes(`](${page}) |`))).toEqual([]);
});

test('links between pages lead somewhere', () => {
  const broken = ['README.md', ...docs].flatMap((page) =>
    [...read(page).matchAll(/\]\(([\w./-]+)(?:#[^)]*)?\)/g)]
      .filter(([, target]) => !existsSync(join(ROOT, dirname(page), target)))
      .map(([, target]) => `${page}: ${target}`),
  );
  expect(broken).toEqual([]);
});
