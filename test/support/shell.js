import { spawn } from 'node:child_process';
import { existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { onTestFinished } from 'vitest';

export const ROOT = fileURLToPath(new URL('../..', import.meta.url));
export const SAMPLES = process.env.SAMPLES ?? join(ROOT, '../shared/samples');

export const ndjson = (records) => records.map((record) => `${JSON.stringify(record)}\n`).join('');
export const parseLines = (text) =>
  text
    .split('\n')
    .filter(Boolean)
    .map((line) => JSON.parse(line));
export const numbered = (count) => Array.from({ length: count }, (_, id) => ({ id }));

/** For `describe.skipIf`. Says why, and never skips in CI. */
export function lacks(what, isThere) {
  if (!isThere && process.env.CI) throw new Error(`${what} is missing`);
  if (!isThere) console.warn(`SKIPPED: these tests need ${what}`);
  return !isThere;
}

export async function until(condition, what = String(condition), limit = 30_000) {
  for (const end = Date.now() + limit; Date.now() < end; await sleep(15)) {
    const value = await condition();
    if (value) return value;
  }
  throw new Error(`gave up waiting for ${what}`);
}

/** A folder for one test, with the built commands on its PATH. Whatever it started is ended with the test. */
export function sandbox(baseEnv = {}, onFinished = onTestFinished) {
  const home = mkdtempSync(join(tmpdir(), 'pipeline-test-'));
  const folder = join(home, 'work');
  for (const name of ['work', 'bin']) mkdirSync(join(home, name));
  for (const name of ['pipeline', 'pull', 'process', 'push', 'msg'])
    symlinkSync(join(ROOT, `bin/${name}.js`), join(home, 'bin', name));
  const inherited = Object.entries(process.env).filter(([name]) => !/_proxy$|^AMQP_URL$|^SMTP_URL$/i.test(name));
  const env = {
    ...Object.fromEntries(inherited),
    PATH: `${join(home, 'bin')}:${dirname(process.execPath)}:${process.env.PATH}`,
    XDG_STATE_HOME: join(home, 'state'),
    XDG_CACHE_HOME: join(home, 'cache'),
    ...baseEnv,
  };
  const running = new Set();
  onFinished(() => {
    for (const started of running) started.killGroup('SIGKILL');
    rmSync(home, { recursive: true, force: true, maxRetries: 5 });
  });

  /** Runs a script in `sh -c`, so that its pipes are real ones. Start it with `exec` to signal one command. */
  function start(script, options = {}) {
    const child = spawn('sh', ['-c', script], { cwd: folder, env: { ...env, ...options.env }, detached: true });
    const started = {
      pid: child.pid,
      stdin: child.stdin.on('error', () => {}),
      stdout: '',
      stderr: '',
      get records() {
        return parseLines(started.stdout);
      },
      kill: (signal) => child.kill(signal),
      killGroup(signal) {
        try {
          process.kill(-child.pid, signal);
        } catch {
          // It has ended.
        }
      },
      done: new Promise((resolve) => {
        child.on('close', (status, signal) => {
          running.delete(started);
          resolve(Object.assign(started, { status, signal }));
        });
      }),
    };
    for (const stream of ['stdout', 'stderr']) {
      child[stream].setEncoding('utf8').on('data', (text) => {
        started[stream] += text;
      });
    }
    running.add(started);
    return started;
  }

  const path = (name) => join(folder, name);
  return {
    folder,
    env,
    path,
    start,
    /** `input` is text, bytes or a list of records. Resolves to `{status, stdout, stderr, records}`. */
    sh(script, { input = '', ...options } = {}) {
      const started = start(script, options);
      started.stdin.end(Array.isArray(input) ? ndjson(input) : input);
      return started.done;
    },
    write(name, content) {
      mkdirSync(dirname(path(name)), { recursive: true });
      writeFileSync(path(name), Array.isArray(content) ? ndjson(content) : content);
    },
    read: (name) => readFileSync(path(name), 'utf8'),
    exists: (name) => existsSync(path(name)),
  };
}
