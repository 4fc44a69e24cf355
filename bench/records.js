// Filter, map, set and aggregate on many kinds of data, beside DuckDB and jq.
import { existsSync } from 'node:fs';
import { dataSet, SAMPLES } from './data.js';
import { median, race, recipe, shell } from './measure.js';

const duckdb = (query) => `node $PEERS/duckdb.js "${query}"`;

const WORK = {
  filter: {
    flags: `--filter 'level == "error"'`,
    sql: "select * from FILE where level = 'error'",
    jq: `'select(.level == "error")'`,
  },
  map: {
    flags: "--map '{id, name: user.name, latency}'",
    sql: 'select id, t.user.name, latency from FILE t',
    jq: "'{id, name: .user.name, latency}'",
  },
  set: {
    flags: "--set 'slow=latency > 500'",
    sql: 'select *, latency > 500 as slow from FILE',
    jq: "'.slow = (.latency > 500)'",
  },
  aggregate: {
    flags: "--aggregate '{n: count(), ms: mean(latency)}' --group-by service",
    sql: 'select service, count(*) as n, avg(latency) as ms from FILE group by service',
    jq: "-n 'reduce inputs as $r ({}; .[$r.service] |= {n: (.n + 1), sum: (.sum + $r.latency)}) | to_entries[] | {service: .key, n: .value.n, ms: (.value.sum / .value.n)}'",
  },
};

function versus(name, file, { withJq = true, ours = `process ${WORK[name].flags} ${file}` } = {}) {
  const { sql, jq } = WORK[name];
  return race(
    { ours, DuckDB: duckdb(sql.replace('FILE', `'${file}'`)), ...(withJq && { jq: `jq -c ${jq} ${file}` }) },
    { anyOrder: name === 'aggregate' },
  );
}

const logs = () => dataSet('logs');
const pipeOf = (file) => `pull ${file} | process ${WORK.filter.flags} | push`;

async function peakMemory(copies) {
  const { output } = await shell(
    `/usr/bin/time -o memory -f %M process ${WORK.set.flags} ${`${logs()} `.repeat(copies)} | cat > /dev/null; cat memory`,
  );
  return [`${Math.round(output / 1024)} MB`, ''];
}

export const core = {
  ...Object.fromEntries(Object.keys(WORK).map((name) => [`${name}, 1M log records`, () => versus(name, logs())])),
  'reading and checking alone, beside the aggregate': () =>
    race({
      ours: `process --filter false ${logs()}`,
      DuckDB: `${duckdb(WORK.aggregate.sql.replace('FILE', `'${logs()}'`))} > /dev/null`,
    }),
  'filter, as a recipe': () =>
    versus('filter', logs(), {
      ours: recipe('filter.yml', { pipeline: [{ pull: logs() }, { filter: 'level == "error"' }] }),
      withJq: false,
    }),
  'filter, from a pipe': () =>
    versus('filter', logs(), { ours: `cat ${logs()} | process ${WORK.filter.flags}`, withJq: false }),
  'filter, as three commands': () => versus('filter', logs(), { ours: pipeOf(logs()) }),
  'peak memory of set, 300 MB': () => peakMemory(1),
  'peak memory of set, 3 GB': () => peakMemory(10),
  async 'start-up of process'() {
    const times = [[], []];
    for (let run = 0; run < 30; run++) {
      for (const [index, command] of ['process --set a=1', 'node -e 0'].entries())
        times[index].push((await shell(`echo {} | ${command}`)).seconds);
    }
    const [ours, node] = times.map(median);
    return [`${ours.toFixed(3)} s`, `${(ours / node).toFixed(2)} times as long as \`node -e 0\``];
  },
};

const VARIED = {
  'optional, reordered and null keys': ['irregular'],
  'spaces as Python writes them': ['python'],
  'escapes and non-Latin text': ['escapes'],
  '400 shapes': ['shapes'],
  '40,000 nested records of 7 KB': ['nested', 40_000],
};

const generated = Object.fromEntries(
  Object.entries(VARIED).flatMap(([title, data]) => [
    [`filter, ${title}`, () => versus('filter', dataSet(...data))],
    [`map, ${title}`, () => versus('map', dataSet(...data), { withJq: false })],
  ]),
);

function earthquakes() {
  const file = dataSet('earthquakes', 400_000);
  return race({
    ours: `process --filter 'properties.mag >= 4.5' --map '{id, mag: properties.mag}' ${file}`,
    DuckDB: duckdb(`select id, properties.mag from '${file}' where properties.mag >= 4.5`),
    jq: `jq -c 'select(.properties.mag >= 4.5) | {id, mag: .properties.mag}' ${file}`,
  });
}

export const varied = {
  ...generated,
  'aggregate, events in 200 groups': () => versus('aggregate', dataSet('events'), { withJq: false }),
  ...(existsSync(SAMPLES) && { 'filter and map, 400,000 real earthquakes': earthquakes }),
};

export const unseen = Object.fromEntries(
  Object.keys(WORK).map((name) => [
    `${name}, 1M trips kept out of tuning`,
    () => versus(name, dataSet('trips'), { withJq: name === 'filter' }),
  ]),
);
