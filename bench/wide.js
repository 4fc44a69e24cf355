// Times each work through flags, a three-command pipe and a recipe, at two sizes.
import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { dataSet, FOLDER, SAMPLES } from './data.js';
import { race, recipe, shell } from './measure.js';
import { httpUrl } from './servers.js';
import * as works from './works.js';

const quoted = (text) => `'${String(text).replaceAll("'", "'\\''")}'`;

/** The value of `pull` or `push` is the command's argument. */
function flagsOf(step) {
  const words = Object.entries(step).map(([name, value]) => {
    if (name === 'pull' || name === 'push') return value === null ? '' : quoted(value);
    return `--${name.replace(/[A-Z]/g, '-$&').toLowerCase()} ${value === true ? '' : quoted(value)}`;
  });
  return words.join(' ');
}

/** Flags are the fewest commands that can do the work. */
function interfacesOf({ from, steps = [], to }, file) {
  const [source, sink] = [
    { pull: file, ...from },
    { push: null, ...to },
  ];
  const [pull, process, push] = [flagsOf(source), steps.map(flagsOf).join(' '), flagsOf(sink)];
  let flags = `process ${process} ${file}`;
  if (to) flags = `push ${push} < ${file}`;
  if (from) flags = process ? `pull ${pull} | process ${process}` : `pull ${pull}`;
  return {
    flags,
    pipe: `pull ${pull} | process ${process} | push ${push}`,
    recipe: recipe('work.yml', { pipeline: [source, ...steps, ...(to ? [sink] : [])] }),
  };
}

async function inputOf({ data = 'logs', prepare: [ending, command] = [] }, count) {
  if (!command) return dataSet(data, count);
  const file = join(FOLDER, `${data}-${count}.${ending}`);
  if (!existsSync(file)) await shell(`${command} < ${dataSet(data, count)} > ${file}`);
  return file;
}

async function measure(written, count, hasFlags) {
  for (const [name, text] of Object.entries(works.FILES)) writeFileSync(join(FOLDER, name), text);
  const values = { IN: await inputOf(written, count), CUSTOMERS: dataSet('customers', 1e4), SERVER: await httpUrl() };
  const work = JSON.parse(JSON.stringify(written).replace(/\$(IN|CUSTOMERS|SERVER)\b/g, (_, name) => values[name]));
  const { data, prepare, from, steps, to, jq, miller, written: after, tidy, ...otherPeers } = work;
  const interfaces = interfacesOf(work, values.IN);
  const ours = hasFlags ? interfaces : { recipe: interfaces.recipe };
  const peers = {
    ...(jq && { jq: `jq -c ${jq} ${values.IN}` }),
    ...(miller && { Miller: `mlr --ijsonl --ojsonl ${miller} ${values.IN}` }),
    ...otherPeers,
  };
  const before = 'rm -rf out; mkdir out';
  return race({ ...ours, ...peers }, { ours: Object.keys(ours).length, before, after, tidy, runs: 3, slow: 1 });
}

function rowsOf(group, prefix, hasFlags = true) {
  const present = Object.entries(group).filter(([, { data }]) => data !== 'zipcodes' || existsSync(SAMPLES));
  const rows = present.flatMap(([title, work]) => [
    [`${prefix}${title}, 1M`, () => measure(work, 1e6, hasFlags)],
    [`${prefix}${title}, 100`, () => measure(work, 100, hasFlags)],
  ]);
  return Object.fromEntries(rows);
}

export const steps = { ...rowsOf(works.steps, ''), ...rowsOf(works.recipeSteps, '', false) };
export const sources = rowsOf(works.sources, 'from ');
export const sinks = rowsOf(works.sinks, 'to ');
