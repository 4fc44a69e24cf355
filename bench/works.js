// Every step, format, source and sink, with what jq or Miller would do for the same result.
//
// `from`, `steps` and `to` are written as in a recipe, and wide.js makes flags and a pipe of them. $IN is the data set,
// or what `prepare` made of it. `written` prints what went to files.

const ERRORS = { filter: 'level == "error"' };
const JQ_ERRORS = `'select(.level == "error")'`;

export const FILES = {
  'schema.json': JSON.stringify({
    required: ['id', 'level'],
    properties: { id: { type: 'number' }, level: { type: 'string' } },
  }),
  'slow.mjs': 'export default ({ latency }) => latency > 500;',
  'inner.yml': 'tasks: [{map: "{id, level}"}]',
};

export const steps = {
  filter: { steps: [ERRORS], jq: JQ_ERRORS, miller: `filter '$level == "error"'` },
  map: { steps: [{ map: '{id, name: user.name, latency}' }], jq: "'{id, name: .user.name, latency}'" },
  set: {
    steps: [{ set: 'slow=latency > 500' }],
    jq: "'.slow = (.latency > 500)'",
    miller: "put '$slow = $latency > 500'",
  },
  'set, from text functions': {
    steps: [{ set: 'topic=`${service}/${path.split("/")[2]}`.toUpperCase()' }],
    jq: `'.topic = ("\\(.service)/\\(.path | split("/")[2])" | ascii_upcase)'`,
  },
  'map of the whole record': { steps: [{ map: 'Object.keys($).length' }], jq: 'length' },
  'map with a spread': { steps: [{ map: '{...user, level}' }], jq: "'.user + {level}'" },
  pick: { steps: [{ pick: 'id,level,latency' }], jq: "'{id, level, latency}'", miller: 'cut -o -f id,level,latency' },
  omit: { steps: [{ omit: 'message,tags' }], jq: "'del(.message, .tags)'", miller: 'cut -x -f message,tags' },
  explode: { steps: [{ explode: 'tags' }], jq: "'.tags[]'" },
  'unique, 10,000 keys': {
    steps: [{ unique: 'user.name' }],
    jq: `-n 'foreach inputs as $r ({}; .new = (.[$r.user.name] | not) | .[$r.user.name] = true; select(.new) | $r)'`,
  },
  'until and limit': {
    steps: [{ until: 'id < 0' }, { limit: 2e6 }],
    jq: "'select(.id >= 0)'",
    miller: 'head -n 2000000',
  },
  sort: { steps: [{ sort: 'latency' }], jq: "-s 'sort_by(.latency)[]'", miller: 'sort -nf latency' },
  'sort by text': { steps: [{ sort: 'path' }], jq: "-s 'sort_by(.path)[]'", miller: 'sort -f path' },
  'top ten': {
    steps: [{ sort: 'id', desc: true }, { limit: 10 }],
    jq: "-s 'sort_by(-.id)[:10][]'",
    miller: 'sort -nr id then head -n 10',
  },
  lookup: {
    steps: [{ lookup: '$CUSTOMERS', on: 'user.name=id', as: 'customer' }],
    jq: "-n --slurpfile c $CUSTOMERS '($c | INDEX(.id)) as $t | inputs | .customer = $t[.user.name]'",
  },
  'lookup, merged': {
    steps: [{ lookup: '$CUSTOMERS', on: 'user.name=id' }],
    jq: "-n --slurpfile c $CUSTOMERS '($c | INDEX(.id)) as $t | inputs | $t[.user.name] + .'",
  },
  aggregate: {
    steps: [{ aggregate: '{n: count()}', groupBy: 'service' }],
    jq: "-n 'reduce inputs as $r ({}; .[$r.service] += 1) | to_entries[] | {service: .key, n: .value}'",
    miller: 'count -g service -o n',
  },
  'aggregate, 290,000 groups': {
    steps: [{ aggregate: '{n: count()}', groupBy: 'path' }],
    // jq 1.6 needs over five minutes to `reduce` into an object this large.
    jq: "-n '[inputs.path] | group_by(.)[] | {path: .[0], n: length}'",
    tidy: 'env LC_ALL=C sort',
    miller: 'count -g path -o n',
  },
  validate: {
    steps: [{ validate: 'schema.json' }],
    jq: `'select((.id | type) == "number" and (.level | type) == "string")'`,
  },
  module: { steps: [{ module: 'slow.mjs', as: 'slow' }], jq: "'.slow = (.latency > 500)'" },
  'exec, in batches of 5,000': { steps: [{ exec: 'cat', batchSize: 5000 }], jq: '.', miller: 'cat' },
};

/** These have no flags. */
export const recipeSteps = {
  'batch and explode': { steps: [{ batch: 100 }, { explode: '$' }], jq: '.', miller: 'cat' },
  'var, named': { steps: [{ var: '${level}', name: 'kind' }, { filter: 'kind == "error"' }], jq: JQ_ERRORS },
  'var, an object of templates': {
    steps: [{ var: { id: '${id}', ms: '${latency}', user: '${user}' } }],
    jq: "'{id, ms: .latency, user}'",
  },
  'randomInt and sleep': {
    steps: [
      { randomInt: { min: 7, max: 7 }, as: 'dice' },
      { sleep: 1, when: 'dice != 7' },
    ],
    jq: "'.dice = 7'",
  },
  switch: {
    steps: [{ switch: 'level', cases: { error: { set: 'page=true' }, warn: { set: 'page=false' } } }],
    jq: `'if .level == "error" then .page = true elif .level == "warn" then .page = false else . end'`,
  },
  each: {
    steps: [{ each: 'tags', iteratee: { var: 'tag:${item}' }, as: 'tags' }],
    jq: `'.tags |= map("tag:\\(.)")'`,
  },
  parallel: {
    steps: [{ parallel: [{ set: 'slow=latency > 500' }, { set: 'found=status != 404' }] }],
    jq: "'.slow = (.latency > 500) | .found = (.status != 404)'",
  },
  subflow: { steps: [{ subflow: 'inner.yml' }], jq: "'{id, level}'" },
};

const csvReading = (options) => `mlr ${options} --ojsonl -S cat $IN`;

export const sources = {
  CSV: { data: 'table', Miller: csvReading('--icsv') },
  'CSV, with numbers': { data: 'table', from: { numbers: 'id,latency' }, Miller: 'mlr --icsv --ojsonl cat $IN' },
  'CSV of real zip codes': { data: 'zipcodes', Miller: csvReading('--icsv') },
  'CSV in UTF-16': {
    data: 'table',
    prepare: ['utf16.csv', 'iconv -t UTF-16LE'],
    from: { encoding: 'utf-16le' },
    Miller: 'iconv -f UTF-16LE $IN | mlr --icsv --ojsonl -S cat',
  },
  TSV: { data: 'flat', prepare: ['tsv', 'push --format tsv'], Miller: csvReading('--itsv') },
  'JSON list': { prepare: ['json', 'push --format json'], steps: [{ pick: 'id' }], jq: "'.[] | {id}'" },
  lines: { data: 'table', from: { format: 'lines' }, jq: "-R '{line: .}'" },
  gzip: { prepare: ['ndjson.gz', 'gzip -1'], steps: [ERRORS], 'zcat and jq': `zcat $IN | jq -c ${JQ_ERRORS}` },
  '--state': { from: { state: 'out/state' }, steps: [ERRORS], jq: JQ_ERRORS },
  '--exec': { from: { pull: null, exec: 'cat $IN' }, steps: [ERRORS], jq: JQ_ERRORS },
  HTTP: { from: { pull: '$SERVER/data$IN' }, steps: [ERRORS], jq: JQ_ERRORS },
};

const writing = (format) => `mlr --ijsonl --o${format} cat $IN`;

export const sinks = {
  CSV: { data: 'flat', to: { format: 'csv' }, Miller: writing('csv') },
  TSV: { data: 'flat', to: { format: 'tsv' }, Miller: writing('tsv') },
  table: {
    data: 'flat',
    to: { format: 'table' },
    tidy: "sed '/^--/d; s/  */ /g; s/^ //; s/ $//'",
    Miller: writing('pprint'),
  },
  'JSON list': { to: { format: 'json' }, tidy: "sed '/^[][]$/d; s/,$//'", jq: '.' },
  file: { to: { push: 'out/all.ndjson' }, written: 'cat out/*', jq: '. > out/all.ndjson' },
  'gzip file': {
    to: { push: 'out/all.ndjson.gz' },
    written: 'zcat out/*',
    'jq and gzip': 'jq -c . $IN | gzip > out/all.ndjson.gz',
  },
  'files split by value': {
    to: { push: 'out/by_${service}.jsonl' },
    written: 'cat out/*',
    miller: 'split -g service --prefix out/by --suffix jsonl',
  },
  '--exec, in batches of 5,000': {
    to: { exec: 'cat >> out/all', batchSize: 5000 },
    written: 'cat out/*',
    jq: '. > out/all',
  },
};
