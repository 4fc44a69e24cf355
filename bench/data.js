// Seeded data sets, made on first use.
import { closeSync, existsSync, mkdirSync, openSync, readFileSync, renameSync, writeSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

export const ROOT = fileURLToPath(new URL('..', import.meta.url));
export const FOLDER = process.env.BENCH_DATA ?? join(ROOT, 'bench/.data');
export const SAMPLES = process.env.SAMPLES ?? join(ROOT, '../shared/samples');

let state = 1;
function below(limit) {
  state = (Math.imul(state, 1_103_515_245) + 12_345) >>> 0;
  return (state >>> 8) % limit;
}
const oneOf = (...choices) => choices[below(choices.length)];

function log(id) {
  return {
    id,
    ts: new Date(1.7e12 + id * 137).toISOString(),
    level: oneOf('info', 'info', 'info', 'debug', 'warn', 'error'),
    service: oneOf('api', 'billing', 'search', 'auth'),
    method: oneOf('GET', 'POST'),
    path: `/v1/${oneOf('orders', 'customers', 'items')}/${below(99_999)}`,
    status: oneOf(200, 200, 404, 500),
    latency: below(99_999) / 100,
    user: { id: below(1e6), name: `user${below(9999)}`, country: oneOf('DE', 'US', 'FR') },
    tags: [oneOf('eu', 'us'), oneOf('web', 'mobile')],
    message: oneOf(
      'request completed without any problem at all after lookup',
      'upstream answered slowly and the request was retried once more',
      'cache miss, value loaded from the primary database',
    ),
  };
}

function irregular(id) {
  const entries = Object.entries(log(id)).filter(([key]) => key === 'id' || below(8) > 0);
  const kept = entries.map(([key, value]) => [key, key !== 'id' && below(20) === 0 ? null : value]);
  return Object.fromEntries([...kept.splice(below(kept.length), 1), ...kept]);
}

function nested(id) {
  const line = () => ({
    sku: `sku-${below(1e5)}`,
    price: below(9999) / 100,
    size: { w: below(99), h: below(99) },
    note: log(id).message,
  });
  return { ...log(id), order: { lines: Array.from({ length: 52 }, line) } };
}

/** The data set that is kept out of tuning. */
function trip(id) {
  return {
    id,
    user: {
      name: `${oneOf('Aiko', 'Bjørn', 'Chloé', 'Dan')} ${below(900)}`,
      rating: (30 + below(21)) / 10,
      verified: below(9) > 0,
    },
    route: Array.from({ length: 2 + below(3) }, () => [below(9e5) / 1e4, below(18e5) / 1e4 - 90]),
    ...(below(4) === 0 && { promo: { code: `SAVE${below(50)}`, expires: null } }),
    fare: { amount: below(9999) / 100, currency: oneOf('EUR', 'USD', 'JPY') },
    service: `zone/${below(60)}`,
    latency: below(2000),
    level: oneOf('ok', 'ok', 'late', 'error'),
    comment: oneOf('', '', 'Driver said "five minutes"', 'Smooth ride, clean car, would book again'),
  };
}

function event(id) {
  return {
    type: oneOf('PushEvent', 'IssuesEvent', 'ForkEvent'),
    actor: { login: `dev${below(5e4)}`, url: `https://git.test/users/dev${below(5e4)}`, site_admin: below(50) === 0 },
    payload: oneOf(
      {
        commits: Array.from({ length: below(4) }, () => ({
          sha: below(2 ** 24)
            .toString(16)
            .repeat(6),
          text: 'Fix "it"\n\nCloses the gap',
        })),
      },
      { action: 'opened', labels: [], assignee: null },
    ),
    latency: below(1e6) / 1e3,
    user: { name: oneOf('Zoë', 'Łukasz', 'Ann') },
    level: oneOf('info', 'error', 'notice'),
    service: `shard-${below(200)}`,
    id,
  };
}

const json = (make) => (id) => JSON.stringify(make(id));
const cells = ({ id, ts, level, service, path, latency, user, message }) => [
  id,
  ts,
  level,
  service,
  path,
  latency,
  user.name,
  message.includes(',') ? `"${message}"` : message,
];
let features;
let rows;

const LINES = {
  logs: json(log),
  irregular: json(irregular),
  python: (id) => JSON.stringify(log(id), undefined, 1).replace(/,\n */g, ', ').replace(/\n */g, ''),
  escapes: json((id) => ({
    ...log(id),
    message: oneOf('Запрос выполнен "успешно"\tбез ошибок', '請求已完成，沒有任何問題\n', 'C:\\logs\\app ✓ 🙂'),
  })),
  shapes: json((id) => ({ [`first${below(20)}`]: id, ...log(id), [`last${below(20)}`]: 'x' })),
  nested: json(nested),
  events: json(event),
  trips: json(trip),
  customers: json((id) => ({ id: `user${id}`, tier: oneOf('gold', 'plain') })),
  table: (id) => `${id === 0 ? 'id,ts,level,service,path,latency,name,message\n' : ''}${cells(log(id))}`,
  flat: json((id) => (({ user, tags, ...rest }) => rest)(log(id))),
  earthquakes(id) {
    features ??= JSON.parse(readFileSync(join(SAMPLES, 'earthquakes.json'), 'utf8')).features;
    return JSON.stringify(features[id % features.length]);
  },
  zipcodes(id) {
    rows ??= readFileSync(join(SAMPLES, 'zipcodes.csv'), 'utf8').trimEnd().split('\n');
    return `${id === 0 ? `${rows[0]}\n` : ''}${rows[1 + (id % (rows.length - 1))]}`;
  },
};

/** The path of a data set with this many records. */
export function dataSet(name, count = 1e6) {
  const path = join(FOLDER, `${name}-${count}.${['table', 'zipcodes'].includes(name) ? 'csv' : 'ndjson'}`);
  if (existsSync(path)) return path;
  mkdirSync(FOLDER, { recursive: true });
  const file = openSync(`${path}.new`, 'w');
  state = 1;
  for (let start = 0; start < count; start += 2000) {
    writeSync(
      file,
      Array.from({ length: Math.min(2000, count - start) }, (_, index) => `${LINES[name](start + index)}\n`).join(''),
    );
  }
  closeSync(file);
  renameSync(`${path}.new`, path);
  return path;
}
