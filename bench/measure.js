import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { FOLDER, ROOT } from './data.js';

const RUNS = Number(process.env.BENCH_RUNS ?? 5);
const COMPARED_LINES = 20_000;

const BIN = join(FOLDER, 'bin');
rmSync(BIN, { recursive: true, force: true });
mkdirSync(BIN, { recursive: true });
for (const name of ['pipeline', 'pull', 'process', 'push', 'msg'])
  symlinkSync(join(ROOT, `bin/${name}.js`), join(BIN, name));
export const env = {
  ...process.env,
  PATH: `${BIN}:${process.env.PATH}`,
  PEERS: join(ROOT, 'bench/peers'),
  XDG_STATE_HOME: join(FOLDER, 'state'),
};

export const median = (numbers) => numbers.toSorted((a, b) => a - b)[numbers.length >> 1];

/** Runs a script and returns its seconds and its output. It is cut off after `limit` seconds, and then has no output. */
export async function shell(script, limit = 600) {
  const start = performance.now();
  const child = spawn('bash', ['-o', 'pipefail', '-c', script], {
    cwd: FOLDER,
    env,
    stdio: ['ignore', 'pipe', 'inherit'],
    detached: true,
  });
  const timer = setTimeout(() => process.kill(-child.pid, 'SIGKILL'), limit * 1000);
  const [chunks, [status, signal]] = await Promise.all([child.stdout.toArray(), once(child, 'close')]);
  clearTimeout(timer);
  if (status !== 0 && !signal) throw new Error(`exit ${status}: ${script}`);
  return { seconds: (performance.now() - start) / 1000, output: signal ? undefined : Buffer.concat(chunks).toString() };
}

/** Writes a recipe, and returns the command that runs it. */
export function recipe(name, content) {
  writeFileSync(join(FOLDER, name), JSON.stringify(content));
  return `pipeline run ${name}`;
}

/** Peers differ in key order, in null for a missing field, and in the last digits of a mean. */
function canonical(line) {
  if (!/^[[{]/.test(line)) return line.replaceAll('"', '');
  return JSON.stringify(JSON.parse(line), (_, value) => {
    if (typeof value === 'number') return Number(value.toPrecision(10));
    if (typeof value === 'string' && /^\d{4}-\d\d-\d\d[T ]\d/.test(value))
      return Date.parse(`${value.replace(' ', 'T').replace(/Z|\+00$/, '')}Z`);
    if (value?.constructor !== Object) return value;
    return Object.fromEntries(
      Object.entries(value)
        .filter(([, member]) => member !== null)
        .sort(([a], [b]) => (a < b ? -1 : 1)),
    );
  });
}

/** The number of lines of the last output, and evenly spaced ones among them. */
function digest(anyOrder) {
  const bytes = readFileSync(join(FOLDER, 'output'));
  const starts = [];
  for (let at = 0; at < bytes.length; at = bytes.indexOf(10, at) + 1 || bytes.length) starts.push(at);
  const stride = anyOrder ? 1 : Math.ceil(starts.length / COMPARED_LINES);
  const lines = starts.flatMap((start, index) =>
    index % stride ? [] : canonical(bytes.toString('utf8', start, starts[index + 1]).trim()),
  );
  return [starts.length, ...(anyOrder ? lines.sort() : lines)].join('\n');
}

/**
 * Median seconds of alternating runs, and the peers' as multiples. The first `ours` contenders are ours, and all must
 * print the same, or leave the same for `after` to print. `tidy` removes differences of layout. Miller is cut off once
 * it has taken longer than jq, since only the faster of the two matters. One that takes over `slow` seconds is timed once.
 */
export async function race(contenders, options = {}) {
  const { ours = 1, anyOrder = false, before, after, tidy, runs = RUNS, slow = 3 } = options;
  const names = Object.keys(contenders).slice(0, process.env.BENCH_ALONE ? ours : undefined);
  const times = {};
  let expected;
  for (const name of names) {
    if (before) await shell(before);
    const limit = name === 'Miller' && times.jq?.[0] > 1 ? times.jq[0] : undefined;
    const { seconds, output } = await shell(`{ ${contenders[name]}; } | cat > output`, limit);
    if (output === undefined) continue;
    if (after) await shell(`${after} >> output`);
    if (tidy) await shell(`${tidy} output > tidied; mv tidied output`);
    const printed = digest(anyOrder);
    expected ??= printed;
    if (printed !== expected) throw new Error(`${name} printed something else than ${names[0]}: ${contenders[name]}`);
    times[name] = seconds > slow ? [seconds] : [];
    rmSync(join(FOLDER, 'output'));
  }
  const quick = Object.keys(times).filter((name) => times[name].length === 0);
  for (let run = 0; run < runs; run++) {
    for (const name of quick) {
      if (before) await shell(before);
      times[name].push((await shell(`{ ${contenders[name]}; } | cat > /dev/null`)).seconds);
      if (after) await shell(`${after} > /dev/null`);
    }
  }
  const own = names.slice(0, ours).map((name) => median(times[name]));
  const ratios = names.slice(ours).map((name) => {
    if (!times[name]) return `${name} slower than jq`;
    return `${own.map((seconds) => (median(times[name]) / seconds).toPrecision(3)).join(' / ')}× ${name}`;
  });
  return [`${own.map((seconds) => seconds.toFixed(3)).join(' / ')} s`, ratios.join(', ')];
}
