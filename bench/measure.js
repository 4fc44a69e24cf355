import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, readFileSync, rmSync, symlinkSync } from 'node:fs';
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
 * Median seconds of alternating runs, by contender. The first is ours, and all must print the same. Miller is cut off
 * once it has taken longer than jq, since only the faster of the two matters. One that takes over `slow` seconds is timed once.
 */
export async function race(contenders, { anyOrder = false, before, after, runs = RUNS, slow = 3 } = {}) {
  const times = {};
  let expected;
  for (const [name, script] of Object.entries(contenders)) {
    if (before) await shell(before);
    const { seconds, output } = await shell(
      `{ ${script}; } | cat > output`,
      name === 'Miller' && times.jq?.[0] > 1 ? times.jq[0] : undefined,
    );
    if (output === undefined) continue;
    if (after) await shell(`${after} >> output`);
    const printed = digest(anyOrder);
    expected ??= printed;
    if (printed !== expected) throw new Error(`${name} printed something else than we did: ${script}`);
    times[name] = seconds > slow ? [seconds] : [];
  }
  rmSync(join(FOLDER, 'output'));
  const quick = Object.keys(times).filter((name) => times[name].length === 0);
  for (let run = 0; run < runs; run++) {
    for (const name of quick) {
      if (before) await shell(before);
      times[name].push((await shell(`{ ${contenders[name]}; } | cat > /dev/null`)).seconds);
      if (after) await shell(after);
    }
  }
  const [ours, ...peers] = Object.keys(contenders);
  const seconds = median(times[ours]);
  const ratios = peers.map((name) =>
    times[name] ? `${(median(times[name]) / seconds).toFixed(2)}× ${name}` : `${name} slower than jq`,
  );
  return [`${seconds.toFixed(3)} s`, ratios.join(', ')];
}
