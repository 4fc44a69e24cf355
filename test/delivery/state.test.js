import { appendFileSync, renameSync, truncateSync, utimesSync } from 'node:fs';
import { gzipSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { httpServer } from '../support/http.js';
import { ndjson, numbered, sandbox, until } from '../support/shell.js';
import { idsOf, KILLS, killAtRandom, PROCESS, processed, range, sorted, startPipe } from './support.js';

const lines = (...ids) => ndjson(ids.map((id) => ({ id })));
const append = (name, text) => (box) => appendFileSync(box.path(name), text);
const write = (name, text) => (box) => box.write(name, text);
const rename = (from, to) => (box) => renameSync(box.path(from), box.path(to));
const age = (name) => (box) => utimesSync(box.path(name), 1, 1);

describe('--state', () => {
  // A list is a run and the ids that it gives. Text before the ids is what follows the command.
  test.each([
    ['a growing file', 'a.log', [write('a.log', lines(1, 2)), [1, 2], [], append('a.log', lines(3)), [3]]],
    ['a limit', 'a.log', [write('a.log', lines(1, 2, 3)), ['--limit 1', 1], ['| process --limit 1 | push', 2], [3]]],
    ['a dry run', 'a.log', [write('a.log', lines(1)), ['| process --set a=1 | push out --dry-run > /dev/null'], [1]]],
    [
      'a target that fails',
      'a.log',
      [write('a.log', lines(1)), ['| push /dev/full'], ['> /dev/full'], ['| true'], ['| cat', 1], []],
    ],
    [
      'blank lines, CRLF and a BOM',
      'a.log',
      [write('a.log', '\ufeff{"id":1}\r\n\r\n'), [1], append('a.log', '\n{"id":2}\r\n'), [2], []],
    ],
    [
      'half a last line',
      'a.log',
      [write('a.log', `${lines(1)}{"id"`), [1], append('a.log', ':2}'), [2], append('a.log', `\n${lines(3)}`), [3]],
    ],
    ['a changed file', 'a.log', [write('a.log', lines(1, 2)), [1, 2], write('a.log', lines(7, 2, 3)), [7, 2, 3]]],
    ['a truncated file', 'a.log', [write('a.log', lines(1, 2)), [1, 2], write('a.log', lines(3)), [3]]],
    [
      'a longer copy in its place',
      'a.log',
      [write('a.log', lines(1)), [1], write('b', lines(1, 2)), rename('b', 'a.log'), [2]],
    ],
    [
      'rotation',
      'a.log',
      [
        write('a.log', lines(1)),
        [1],
        append('a.log', lines(2, 3)),
        rename('a.log', 'a.log.1'),
        write('a.log', lines(4)),
        ['--limit 1', 2],
        [3, 4],
        [],
      ],
    ],
    [
      'rotation of a log that was empty',
      'a.log',
      [write('a.log', ''), [], append('a.log', lines(1)), rename('a.log', 'a.log.1'), write('a.log', lines(2)), [1, 2]],
    ],
    [
      'rotation under a glob',
      "'a.log*'",
      [
        write('a.log', lines(1)),
        [1],
        append('a.log', lines(2)),
        rename('a.log', 'a.log.1'),
        write('a.log', lines(3)),
        [3, 2],
        [],
      ],
    ],
    [
      'csv',
      'a.csv',
      [
        write('a.csv', 'id,b\n1,"x\ny"\n'),
        ['1'],
        append('a.csv', '2,z\n'),
        rename('a.csv', 'a.csv.1'),
        write('a.csv', 'id,b\n3,z\n'),
        ['2', '3'],
      ],
    ],
    [
      'half a row',
      'a.csv',
      [
        write('a.csv', 'b,id\nx,1\nx,2'),
        ['1'],
        append('a.csv', '0\nx,3'),
        age('a.csv'),
        ['20', '3'],
        [],
        append('a.csv', '0\n'),
        ['30'],
      ],
    ],
    [
      'gzip',
      'a.ndjson.gz',
      [write('a.ndjson.gz', gzipSync(lines(1, 2))), [1, 2], append('a.ndjson.gz', gzipSync(lines(3))), [3], []],
    ],
    ['a JSON list', 'a.json', [write('a.json', '[{"id":1},{"id":2}]'), ['--limit 1', 1], [2], []]],
  ])('%s', async (_, source, script) => {
    const box = sandbox();
    for (const step of script) {
      if (typeof step === 'function') {
        step(box);
        continue;
      }
      const rest = /^[-|>]/.test(step[0]) ? step[0] : '';
      const { records, stderr } = await box.sh(`pull ${source} --state s.json ${rest}`);
      expect(idsOf(records), stderr).toEqual(step.slice(rest ? 1 : 0));
    }
  });

  test.each([
    'pull a.log --state s | pull --items list',
    'pull a.log --state s | pull /dev/stdin --items list',
    `bash -c 'process --explode list <(pull a.log --state s)'`,
    `pull a.log '*.log' --state s | process --explode list`,
  ])('%s waits for the far end', async (script) => {
    const box = sandbox();
    box.write('a.log', [{ list: [1, 2] }, { list: [] }, { list: [3] }]);
    expect((await box.sh(`${script} | push /dev/full`)).status).toBe(1);
    expect((await box.sh(`${script} | push`)).records).toEqual([1, 2, 3]);
    expect((await box.sh(`${script} | push`)).records).toEqual([]);
  });

  test('it stays before a bad line', async () => {
    const box = sandbox();
    box.write('a.log', `${lines(1)}oops\n${lines(2)}`);
    for (const ids of [[1], []]) {
      const { records, status, stderr } = await box.sh('pull a.log --state s.json');
      expect([idsOf(records), status, stderr]).toEqual([ids, 1, expect.stringContaining('a.log:2')]);
    }
  });

  test('it stays before a record that the end of the pipe refused', async () => {
    const box = sandbox();
    box.write('a.log', numbered(5));
    const server = await httpServer(({ json }, response) => (json.id === 2 ? response.writeHead(400).end() : {}));
    expect((await box.sh(`pull a.log --state s.json | process --set a=1 | push ${server.url}`)).status).toBe(1);
    expect(idsOf((await box.sh('pull a.log --state s.json')).records)).toEqual([2, 3, 4]);
  });

  test.each([
    ['echo hello > s.json; pull a.log', 'is not a state file'],
    [`echo '{"version":2}' > s.json; pull a.log`, 'newer release'],
    ['mkfifo f; pull f', 'not a regular file'],
    ['pull', 'needs a file'],
  ])('refuses: %s', async (script, message) => {
    const box = sandbox();
    box.write('a.log', lines(1));
    const { stdout, stderr } = await box.sh(`${script} --state s.json`);
    expect([stdout, stderr]).toEqual(['', expect.stringContaining(message)]);
  });

  test('a signal does not wait for the backlog of a slow target, and repeats nothing', async () => {
    const box = sandbox();
    box.write('a.log', numbered(20_000));
    const server = await httpServer(() => new Promise((resolve) => setTimeout(resolve, 200, {})));
    const pipe = startPipe(box, [
      'pull a.log --state s --grace 1h',
      'process --grace 1h --set a=1',
      `push ${server.url} --grace 1h`,
    ]);
    await until(() => server.requests.length > 1);
    pipe.killGroup('SIGINT');
    expect([await pipe.statuses(), pipe.stderr]).toEqual([[130, 130, 130], '']);
    expect((await box.sh('pull a.log --state s --limit 1')).records).toEqual([{ id: server.requests.length }]);
  });

  test('the lock names its holder, and ends with it', async () => {
    const box = sandbox();
    box.write('a.log', lines(1));
    const holder = box.start('exec pull a.log --state s.json --follow');
    await until(() => holder.stdout);
    const second = await box.sh('pull a.log --state s.json');
    expect([second.status, second.stderr]).toEqual([1, expect.stringContaining(`process ${holder.pid}`)]);
    holder.kill('SIGKILL');
    await holder.done;
    expect((await box.sh('pull a.log --state s.json')).status).toBe(0);
    expect((await box.sh('mkdir s.json.lock; pull a.log --state s.json')).status).toBe(0);
  });

  test(`${KILLS} kills on a growing file lose no record`, { timeout: 60_000 + KILLS * 10_000 }, async () => {
    const box = sandbox();
    const accepted = new Set();
    const server = await httpServer(async ({ json, socket }) => {
      await new Promise((resolve) => setTimeout(resolve, 25));
      if (!socket.destroyed) for (const { id } of json) accepted.add(id);
      return {};
    });
    let count = 0;
    const feed = () => {
      append('a.log', lines(...range(70, count)))(box);
      count += 70;
    };
    const commands = ['pull a.log --state s.json', PROCESS, `push ${server.url} --batch-size 7 --concurrency 2`];
    // The span lets a state be saved now and then. Otherwise each round would start from the top.
    await killAtRandom(box, commands, { feed, progress: () => server.requests.length, span: 350 });
    expect(await startPipe(box, commands).statuses()).toEqual([0, 0, 0]);
    expect(sorted([...accepted])).toEqual(processed(count));

    feed();
    server.requests.length = 0;
    await startPipe(box, commands).done;
    const last = sorted(idsOf(server.requests.flatMap(({ json }) => json)));
    expect(last).toEqual(processed(count).slice(processed(count - 70).length));
  });
});

describe('--follow', () => {
  test('misses no file of several quick rotations', async () => {
    const box = sandbox();
    box.write('a.log', lines(0));
    const pull = box.start('exec pull a.log --follow --state s.json');
    const descriptors = `/proc/${pull.pid}/fd`;
    const isOpen = async () => (await box.sh(`ls -l ${descriptors}`)).stdout.includes('a.log\n');
    for (const id of [1, 2, 3]) {
      await until(isOpen);
      rename('a.log', `a.log.${id}`)(box);
      box.write('a.log', lines(id));
    }
    await until(() => pull.records.length === 4);
    expect(idsOf(pull.records)).toEqual(range(4));
  });

  test('survives rotation and truncation, and resumes from its state', async () => {
    const box = sandbox();
    box.write('a.log', lines(0));
    const pull = box.start('exec pull a.log --follow --state s.json');
    const after = async (count, ...changes) => {
      for (const change of changes) change(box);
      await until(() => pull.records.length >= count);
    };
    await after(1);
    await after(2, append('a.log', `${lines(1)}{"id"`));
    await after(3, append('a.log', ':2}\n'));
    await after(5, rename('a.log', 'a.log.1'), append('a.log.1', lines(3)), write('a.log', lines(4)));
    await after(7, () => truncateSync(box.path('a.log')), append('a.log', lines(5, 6)));
    pull.kill('SIGTERM');
    expect([(await pull.done).status, idsOf(pull.records)]).toEqual([143, range(7)]);
    append('a.log', lines(7))(box);
    expect(idsOf((await box.sh('pull a.log --state s.json')).records)).toEqual([7]);
  });

  test.each([
    ['a.log', lines(0), lines(1), { id: 1 }],
    ['a.csv', 'id,b\n0,x\n', '1,y\n', { id: '1', b: 'y' }],
    ['a.txt --format lines', 'old\n', 'new\n', { line: 'new' }],
  ])('%s starts at the end, and flows through a pipe', async (source, old, added, record) => {
    const box = sandbox();
    const [name] = source.split(' ');
    box.write(name, old);
    const pipe = startPipe(box, [`pull ${source} --follow`, 'process --filter true', 'push out.ndjson']);
    await until(() => append(name, added)(box) ?? (box.exists('out.ndjson') && box.read('out.ndjson')));
    pipe.killGroup('SIGINT');
    expect([await pipe.statuses(), pipe.stderr]).toEqual([[130, 130, 130], '']);
    expect(new Set(box.read('out.ndjson').trim().split('\n'))).toEqual(new Set([JSON.stringify(record)]));
  });
});
