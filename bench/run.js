// npm run bench [-- PATTERN]: prints one table. The pattern picks rows by "group: title".
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { env, shell } from './measure.js';
import { core, unseen, varied } from './records.js';
import { stopServices } from './servers.js';
import { broker, calls, pipelining, workers } from './services.js';
import { sinks, sources, steps } from './wide.js';

const PROGRAMS = {
  jq: 'jq',
  mlr: 'miller',
  parallel: 'parallel',
  'amqp-consume': 'amqp-tools',
  '/usr/bin/time': 'time',
  epmd: 'rabbitmq-server',
};
const missing = [];
for (const [program, debianPackage] of Object.entries(PROGRAMS)) {
  if (!(await shell(`command -v ${program} || true`)).output) missing.push(debianPackage);
}
if (missing.length > 0) {
  console.error(`The benchmark needs its peers: sudo apt-get install ${missing.join(' ')}`);
  process.exit(1);
}
if (!existsSync(join(env.PEERS, 'node_modules'))) await shell('cd $PEERS && npm install >&2');

const pattern = new RegExp(process.argv[2] ?? '');
console.log('| Work | Ours | Against |\n|---|---:|---|');
for (const [group, rows] of Object.entries({
  core,
  varied,
  unseen,
  steps,
  sources,
  sinks,
  pipelining,
  calls,
  broker,
  workers,
})) {
  for (const [title, measure] of Object.entries(rows).filter(([name]) => pattern.test(`${group}: ${name}`))) {
    const cells = await measure().catch((error) => {
      process.exitCode = 1;
      return ['failed', error.message];
    });
    console.log(`| ${title} | ${cells.join(' | ')} |`);
  }
}
await stopServices();
