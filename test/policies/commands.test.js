import { expect, test } from 'vitest';
import { ndjson, numbered, sandbox, until } from '../support/shell.js';

const input = [{ id: 1 }];

test.each([
  ["process --exec 'echo hello'", ['hello']],
  ["process --exec 'echo ${id}'", [1]],
  ["process --exec 'echo 1' --result text", ['1']],
  ["process --exec 'seq 2' --result lines", [['1', '2']]],
  ["process --exec 'seq 2' --result ndjson", [[1, 2]]],
  ['process --exec true', input],
  ["pull --exec 'seq 2'", [1, 2]],
  ["pull --exec 'echo a; echo b' --format csv", [{ a: 'b' }]],
  ["pull --exec 'yes 1' --limit 2", [1, 1]],
  ["pull --exec false --items data --fallback '[]'", []],
  ["pull --exec false --fallback '[1,2]'", [1, 2]],
  ["pull --exec 'echo 1; [ -e again ] || { touch again; exit 1; }; echo 2' --retry 1 --delay 1ms", [1, 2]],
  ["push --exec 'cat >> got' && cat got", input],
])('%s', async (script, records) => {
  expect(await sandbox().sh(script, { input })).toMatchObject({ status: 0, stderr: '', records });
});

test.each(['pull', 'process', 'push'])('a failing command fails %s, with its last words', async (command) => {
  const { status, stderr } = await sandbox().sh(`${command} --exec 'echo no disk >&2; exit 7'`, { input });
  expect([status, stderr]).toEqual([1, expect.stringContaining('exited with status 7: no disk')]);
});

test('push gives a command its batch as lines, and keeps its output off stdout', async () => {
  const result = await sandbox().sh('push --exec cat --batch-size 2', { input: numbered(3) });
  expect(result).toMatchObject({ stdout: '', stderr: ndjson(numbered(3)) });
});

test.each([
  ['pull', '--timeout 1s', 1],
  ['process', '--timeout 1s', 1],
  ['push', '--timeout 1s --retry 1 --delay 1ms', 1],
  ['process', '--deadline 4s', 124],
])('%s %s leaves no child, even one that ignores SIGTERM', async (command, flags, expected) => {
  const box = sandbox();
  const stubborn = 'trap "" TERM; sleep 300 & echo $! $$ >> pids; wait';
  expect((await box.sh(`${command} --exec '${stubborn}' ${flags}`, { input })).status).toBe(expected);
  const pids = box.read('pids').trim().split(/\s+/);
  const living = async () => (await box.sh(`ps -o stat= -p ${pids} | grep -v Z`)).stdout;
  await until(async () => (await living()) === '', 'the children to end', 5000);
});

test('a module is retried after a throw, and told of its timeout', async () => {
  const box = sandbox();
  box.write(
    'call.mjs',
    `let calls = 0, told = false;
    export default (record, { signal }) => {
      if (++calls === 1) throw new TypeError('not yet');
      return calls > 2 ? { calls, told } : new Promise(() => signal.addEventListener('abort', () => { told = true; }));
    };`,
  );
  const { records } = await box.sh('process --module call.mjs --retry 2 --delay 1ms --timeout 300ms', { input });
  expect(records).toEqual([{ calls: 3, told: true }]);
});
