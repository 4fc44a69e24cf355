// Steps and formats, beside DuckDB, jq and Miller.
import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { dataSet, FOLDER, SAMPLES } from './data.js';
import { median, race, shell } from './measure.js';

const duckdb = (query) => `node $PEERS/duckdb.js "${query}"`;
const miller = (verbs, file) => `mlr --ijsonl --ojsonl ${verbs} ${file}`;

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

function recipeOf(file) {
  writeFileSync(join(FOLDER, 'filter.yml'), `pipeline:\n  - pull: ${file}\n  - filter: level == "error"\n`);
  return 'pipeline run filter.yml';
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
  'filter, as a recipe': () => versus('filter', logs(), { ours: recipeOf(logs()), withJq: false }),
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

export const varied = Object.fromEntries(
  Object.entries(VARIED).flatMap(([title, data]) => [
    [`filter, ${title}`, () => versus('filter', dataSet(...data))],
    [`map, ${title}`, () => versus('map', dataSet(...data), { withJq: false })],
  ]),
);

export const unseen = Object.fromEntries(
  Object.keys(WORK).map((name) => [
    `${name}, 1M events kept out of tuning`,
    () => versus(name, dataSet('events'), { withJq: name === 'filter' }),
  ]),
);

/** Ours, jq's filter, and Miller's verbs. */
const STEPS = {
  pick: ['--pick id,level,latency', "'{id, level, latency}'", 'cut -o -f id,level,latency'],
  omit: ['--omit message,tags', "'del(.message, .tags)'", 'cut -x -f message,tags'],
  explode: ['--explode tags', "'.tags[]'"],
  unique: [
    '--unique status',
    "-n 'foreach inputs as $r ({}; .new = (.[$r.status | tostring] | not) | .[$r.status | tostring] = true; select(.new) | $r)'",
    'head -n 1 -g status',
  ],
  sort: ['--sort latency', "-s 'sort_by(.latency)[]'", 'sort -nf latency'],
  'top ten': ['--sort id --desc --limit 10', "-s 'sort_by(-.id)[:10][]'", 'sort -nr id then head -n 10'],
  lookup: [
    '--lookup CUSTOMERS --on user.name=id --as customer',
    "-n --slurpfile c CUSTOMERS '($c | INDEX(.id)) as $t | inputs | .customer = $t[.user.name]'",
  ],
  validate: ['--validate schema.json', `'select((.id | type) == "number" and (.level | type) == "string")'`],
};

function stepRace([flags, jq, verbs], count) {
  const file = dataSet('logs', count);
  const filled = (text) => text.replace('CUSTOMERS', dataSet('customers', 10_000));
  writeFileSync(
    join(FOLDER, 'schema.json'),
    JSON.stringify({ required: ['id', 'level'], properties: { id: { type: 'number' }, level: { type: 'string' } } }),
  );
  return race(
    {
      ours: `process ${filled(flags)} ${file}`,
      jq: `jq -c ${filled(jq)} ${file}`,
      ...(verbs && { Miller: miller(verbs, file) }),
    },
    { runs: 3 },
  );
}

export const steps = {
  ...Object.fromEntries(Object.entries(STEPS).map(([name, step]) => [`${name}, 1M`, () => stepRace(step, 1e6)])),
  'filter, 100 records': () => stepRace([WORK.filter.flags, WORK.filter.jq, `filter '$level == "error"'`], 100),
  'sort, 100 records': () => stepRace(STEPS.sort, 100),
  'filter as three commands, 100 records': () =>
    race({ ours: pipeOf(dataSet('logs', 100)), jq: `jq -c ${WORK.filter.jq} ${dataSet('logs', 100)}` }),
  'filter as a recipe, 100 records': () =>
    race({ ours: recipeOf(dataSet('logs', 100)), jq: `jq -c ${WORK.filter.jq} ${dataSet('logs', 100)}` }),
};

const csvRace = (file) => race({ ours: `pull ${file}`, Miller: `mlr --icsv --ojsonl -S cat ${file}` }, { runs: 3 });

async function derived(name, script) {
  if (!existsSync(join(FOLDER, name))) await shell(`${script} > ${name}`);
  return name;
}

export const formats = {
  'CSV to NDJSON, 1M': () => csvRace(dataSet('table')),
  'NDJSON to CSV, 1M': () =>
    race(
      { ours: `push --format csv < ${dataSet('flat')}`, Miller: `mlr --ijsonl --ocsv cat ${dataSet('flat')}` },
      { runs: 3 },
    ),
  async 'JSON list to NDJSON, 1M'() {
    const file = await derived('logs.json', `push --format json < ${logs()}`);
    return race({ ours: `process --pick id ${file}`, jq: `jq -c '.[] | {id}' ${file}` }, { runs: 3 });
  },
  async 'gzip, filtered, 1M'() {
    const file = await derived('logs.ndjson.gz', `gzip -1 < ${logs()}`);
    return race(
      { ours: `process ${WORK.filter.flags} ${file}`, jq: `zcat ${file} | jq -c ${WORK.filter.jq}` },
      { runs: 3 },
    );
  },
  'lines to NDJSON, 1M': () =>
    race(
      { ours: `pull --format lines ${dataSet('table')}`, jq: `jq -cR '{line: .}' ${dataSet('table')}` },
      { runs: 3 },
    ),
  ...(existsSync(SAMPLES) && {
    'real zip codes, CSV to NDJSON, 1M': () => csvRace(dataSet('zipcodes')),
    'real earthquakes, filter and map, 400,000'() {
      const file = dataSet('earthquakes', 400_000);
      return race({
        ours: `process --filter 'properties.mag >= 4.5' --map '{id, mag: properties.mag}' ${file}`,
        DuckDB: duckdb(`select id, properties.mag from '${file}' where properties.mag >= 4.5`),
        jq: `jq -c 'select(.properties.mag >= 4.5) | {id, mag: .properties.mag}' ${file}`,
      });
    },
  }),
};
