import { readdirSync, readFileSync, statSync } from 'node:fs';
import { gunzipSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { httpServer } from '../support/http.js';
import { ndjson, numbered, sandbox, until } from '../support/shell.js';
import { startPipe } from './support.js';

const OLD = '{"old":true}\n';
const TWO = ndjson(numbered(2));
const drafts = (box) => readdirSync(box.folder).filter((name) => name.endsWith('.draft'));

function withOldFile() {
  const box = sandbox();
  for (const [name, text] of Object.entries({ out: OLD, two: TWO, bad: `${TWO}oops\n`, empty: '' }))
    box.write(name, text);
  return box;
}

describe('push FILE', () => {
  test.each([
    ['pull two | push out', 0, TWO],
    ['(pull two; pull two) | push out', 0, TWO + TWO],
    ['(echo {}; pull two --state s) | push out --overwrite', 0, `{}\n${TWO}`],
    ['(pull two --state s; pull two --state t) | push out --append', 0, OLD + TWO + TWO],
    ['pull out | process --set old=1 | push out', 0, '{"old":1}\n'],
    ['pull bad | push out', 1, OLD],
    ['pull bad | process --set a=1 | push out', 1, OLD],
    ['pull missing | push out', 1, OLD],
    ['pull missing | process --set a=1 | push out', 1, OLD],
    ['pull --no-such-flag | (sleep 1; push out)', 1, OLD],
    ['(pull missing; pull two) | push out', 1, OLD],
    [`pull --exec 'cat two; kill -9 $PPID' | process --set a=1 | push out`, 1, OLD],
    ['false | push out', 1, OLD],
    ['false | process --set a=1 | push out', 1, OLD],
    ['false | push out --overwrite', 0, ''],
    ['pull empty | push out', 0, ''],
    ['pull empty | (sleep 1; process --set a=1) | push out', 0, ''],
    ['cat two | process --filter false | push out', 0, ''],
    ['push /dev/stderr < two 2>> out', 0, OLD + TWO],
    [`bash -c 'pull two <(pull missing)' | push out`, 1, OLD],
    ['push out < empty', 0, ''],
    ['printf 1 > out; push out --append < two', 0, `1\n${TWO}`],
    ['ln -s out link; push link < two', 0, TWO],
    ['push out --append --overwrite < two', 2, OLD],
  ])('%s exits %i', async (script, status, content) => {
    const box = withOldFile();
    const result = await box.sh(script);
    expect([result.status, box.read('out'), drafts(box)], result.stderr).toEqual([status, content, []]);
  });

  /** Has a command kill itself at the end of a page, in its first large write. */
  const TEAR = `const fs = require('fs'); const { writeFileSync } = fs;
fs.writeFileSync = (file, bytes, ...rest) => {
  if (!Buffer.isBuffer(bytes) || bytes.length < 5000) return writeFileSync(file, bytes, ...rest);
  writeFileSync(file, bytes.subarray(0, 4096 - fs.fstatSync(file).size));
  process.kill(process.pid, 'SIGKILL');
};`;

  test.each(['out.ndjson', 'out.csv', 'out.ndjson.gz'])('the next run undoes a torn write to %s', async (out) => {
    const box = sandbox();
    const records = numbered(9000).map(({ id }) => ({ id: `n${id}` }));
    box.write('tear.cjs', TEAR);
    box.write('in', records.slice(0, 2));
    const sync = `pull in --state s | push ${out} --append`;
    await box.sh(sync);
    box.write('in', records);
    await box.sh(sync, { env: { NODE_OPTIONS: '--require ./tear.cjs' } });
    const again = await box.sh(sync);
    expect([again.status, again.stderr]).toEqual([0, expect.stringContaining('half a write')]);
    expect((await box.sh(`pull ${out}`)).records).toEqual(records);
    expect(readdirSync(box.folder).filter((name) => name.startsWith('.'))).toEqual([]);
  });

  test('a torn write stays if another program has appended since', async () => {
    const box = sandbox();
    box.write('tear.cjs', TEAR);
    box.write('in', numbered(9000));
    await box.sh('push out --append < in', { env: { NODE_OPTIONS: '--require ./tear.cjs' } });
    await box.sh('echo theirs >> out; echo {} | push out --append');
    expect(box.read('out')).toMatch(/theirs\n\{\}\n$/);
  });

  test('keeps the mode of the file that it replaces', async () => {
    const box = withOldFile();
    await box.sh('chmod 640 out; push out < two');
    expect(statSync(box.path('out')).mode & 0o777).toBe(0o640);
  });

  test('appends to gzip and to csv under its header', async () => {
    const box = sandbox();
    await box.sh('push a.csv.gz', { input: [{ a: 1, b: 2 }] });
    await box.sh('push a.csv.gz --append', { input: [{ b: 3, a: 4 }] });
    expect(gunzipSync(readFileSync(box.path('a.csv.gz'))).toString()).toBe('a,b\n1,2\n4,3\n');
  });

  test('splits into more files than it may open', async () => {
    const box = sandbox();
    const { status } = await box.sh(`ulimit -n 64; push 'by/\${id % 100}.csv'`, { input: numbered(200) });
    expect([status, readdirSync(box.path('by')).length, box.read('by/7.csv')]).toEqual([0, 100, 'id\n7\n107\n']);
  });

  test('a value stays one name inside the folder', async () => {
    const box = sandbox();
    const values = ['..', '.', '../up', 'a/b', 'a%2Fb', '', 'a\0b', 'a\nb', '$(x)', '~', '-', '語'.repeat(80)];
    const input = [...values, 'x'.repeat(300)].map((value) => ({ value }));
    const { status, stderr } = await box.sh(`push 'by/\${value}' --on-error skip`, { input });
    expect([status, stderr]).toEqual([0, expect.stringContaining('1 failed record skipped')]);
    expect(readdirSync(box.folder)).toEqual(['by']);
    const stored = readdirSync(box.path('by')).map((name) => JSON.parse(box.read(`by/${name}`)).value);
    expect(stored.sort()).toEqual(values.sort());
  });

  test('a write that fails midway leaves the old file', async () => {
    const box = withOldFile();
    const { status, stderr } = await box.sh('ulimit -f 8; push out', { input: numbered(20_000) });
    expect([status, stderr, box.read('out')]).toEqual([1, expect.stringContaining('cannot write out'), OLD]);
  });

  test('the next run removes the draft of a killed one', async () => {
    const box = withOldFile();
    const push = box.start('exec push out');
    await until(() => drafts(box).length > 0);
    push.kill('SIGKILL');
    await push.done;
    expect(box.read('out')).toBe(OLD);
    await box.sh('push out < two');
    expect(drafts(box)).toEqual([]);
  });
});

describe('stopping', () => {
  /** A push whose first request stays open until `answer` is called. */
  async function stuckPush(flags) {
    let answer;
    const server = await httpServer(() => new Promise((resolve) => (answer = () => resolve({}))));
    const push = sandbox().start(`exec push ${server.url} ${flags}`);
    push.stdin.write('{}\n');
    await until(() => answer);
    return { push, answer };
  }

  test.each([
    ['SIGINT', 130],
    ['SIGTERM', 143],
  ])('%s flushes an open batch', async (signal, status) => {
    const server = await httpServer();
    const push = sandbox().start(`exec push ${server.url} --batch-size 2 --batch-wait 1h`);
    push.stdin.write(ndjson(numbered(3)));
    await until(() => server.requests.length > 0);
    push.kill(signal);
    expect([(await push.done).status, server.requests.flatMap(({ json }) => json)]).toEqual([status, numbered(3)]);
  });

  test('--grace bounds the wait for a call', async () => {
    const { push } = await stuckPush('--grace 200ms --timeout 1h');
    push.kill('SIGTERM');
    expect((await push.done).status).toBe(143);
  });

  test('a second signal ends it at once', async () => {
    const { push } = await stuckPush('--grace 1h --timeout 1h');
    push.kill('SIGTERM');
    push.kill('SIGINT');
    expect([130, 143]).toContain((await push.done).status);
  });

  test('--deadline exits 124, and the next command commits nothing', async () => {
    const box = withOldFile();
    const pipe = startPipe(box, [`pull --exec 'cat two; sleep 100' --deadline 1s`, 'push out']);
    expect([await pipe.statuses(), box.read('out')]).toEqual([[124, 1], OLD]);
  });

  test('what cannot be read again is kept beside the old file', async () => {
    const box = withOldFile();
    const push = box.start('exec push out');
    push.stdin.write(ndjson(numbered(20_000)));
    await until(() => drafts(box).some((name) => box.read(name)));
    push.kill('SIGINT');
    expect([(await push.done).status, box.read('out')]).toEqual([130, OLD]);
    expect(box.read('out.partial').startsWith(TWO)).toBe(true);
  });
});

describe('plain pipes', () => {
  test('a record comes out while the input is still open', async () => {
    const pipe = sandbox().start('cat | pull | process --set a=1 | push | cat');
    for (const id of [0, 1]) {
      pipe.stdin.write(`{"id":${id}}\n`);
      await until(() => pipe.records.length > id);
    }
    pipe.stdin.end();
    expect((await pipe.done).stdout).toBe('{"id":0,"a":1}\n{"id":1,"a":1}\n');
  });

  test('a reader that leaves ends the pipe silently', async () => {
    const pipe = startPipe(sandbox(), [`yes '{}'`, 'process --set a=1', 'push', 'head -1']);
    expect([(await pipe.statuses()).slice(1), pipe.stdout]).toEqual([[0, 0, 0], '{"a":1}\n']);
    expect(pipe.stderr.replace(/^yes: .*\n/, '')).toBe('');
  });

  test.each(['', '--state s'])('a slow reader gets every line of pull %s', async (flags) => {
    const box = sandbox();
    box.write('many', numbered(50_000));
    const slowCopy = 'sleep 1; while read -r line; do echo "$line"; done';
    expect((await box.sh(`pull many ${flags} | process --filter true | (${slowCopy}) | cmp - many`)).status).toBe(0);
  });
});
