import { readdirSync, readFileSync, statSync, truncateSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { describe, expect, test } from 'vitest';
import { until } from '../support/shell.js';
import { isRunning, project, resumeCommand, waitFor } from './support.js';

const GATE = '{ exec: test -e fixed }';

/** Runs a job that fails until the file `fixed` exists, and then makes that file. */
async function failed(recipe, flags = '', env = {}) {
  const box = project({ 'r.yml': recipe }, env);
  const first = await box.sh(`pipeline run r.yml ${flags}`);
  expect(first.status, first.stderr).toBe(1);
  box.write('fixed', '');
  const resume = resumeCommand(first);
  const id = resume.split(' ')[3];
  return { ...box, first, id, resume, journal: box.journalOf(id) };
}

describe('resume', () => {
  test('runs the one of 50 items that failed and those still to do, by the recipe as it was', async () => {
    const box = await failed(`
tasks:
  - name: all
    each: range(1, 50)
    concurrency: 4
    iteratee: { exec: "(test \${item} != 20 || test -e fixed) && echo \${item} | tee -a log" }
outputs: { all: "\${all}" }`);
    const all = Array.from({ length: 50 }, (_, index) => index + 1);
    const [shown] = (await box.sh(`pipeline job show ${box.id}`)).records;
    expect(shown.status).toBe('failed');
    expect(shown.calls).toContainEqual(expect.objectContaining({ path: 'all/2/iteratee', result: 3 }));
    expect(shown.calls.filter(({ error }) => error)).toMatchObject([{ path: 'all/19/iteratee' }]);
    box.write('r.yml', 'tasks: [{ fail: edited }]');
    expect(await box.sh(`cd /; ${box.resume}`)).toMatchObject({ status: 0, records: [{ all }] });
    expect(box.lines('log').sort((a, b) => a - b)).toEqual(all.map(String));
    expect(await box.jobs()).toMatchObject([{ id: box.id, recipe: box.path('r.yml'), status: 'completed' }]);
    expect(await box.sh(box.resume)).toMatchObject({ status: 2, stderr: expect.stringContaining('has completed') });
  });

  test('goes on from a journal that is cut off mid-line', async () => {
    const box = await failed(`tasks: [{ exec: echo a >> log }, { exec: echo b >> log }, ${GATE}]`);
    truncateSync(box.journal, readFileSync(box.journal).indexOf('{"path":"1"') + 9);
    expect((await box.sh(box.resume)).status).toBe(0);
    expect(box.lines('log')).toEqual(['a', 'b', 'b']);
    expect((await box.sh(`pipeline job show ${box.id}`)).records[0].calls).toHaveLength(3);
  });

  test.each([
    ['randomInt', '{ randomInt: 1000000000, as: v }'],
    ['var', '{ var: "${uuid()}", as: v }'],
    ['set', '{ set: v=uuid() }'],
    ['map', '{ map: "{v: Math.random()}" }'],
  ])('sees the random value that %s gave', async (_, step) => {
    const box = await failed(`tasks: [${step}, { exec: "echo \${v} >> log" }, ${GATE}, { exec: "echo \${v} >> log" }]`);
    await box.sh(box.resume);
    expect(box.lines('log')[1]).toBe(box.lines('log')[0]);
  });

  test('loops over the list that it began with', async () => {
    const box = await failed(`
tasks:
  - each: "[uuid()]"
    iteratee: [{ exec: "echo \${item} >> log" }, ${GATE}, { exec: "echo \${item} >> log" }]`);
    await box.sh(box.resume);
    expect(box.lines('log')[1]).toBe(box.lines('log')[0]);
  });

  test.each(['', ', append: true'])('writes each record to a file once: push%s', async (options) => {
    const box = await failed(`tasks: [{ map: "{a: 1}" }, { push: out.ndjson${options} }, ${GATE}]`);
    await box.sh(box.resume);
    expect(box.read('out.ndjson')).toBe('{"a":1}\n');
  });

  test.each([
    ['a call whose fallback failed too', '{ exec: test -e fixed, fallback: { fail: also } }'],
    ['calls that used up maxErrors', `{ each: [1, 2, 3], onError: skip, maxErrors: 1, iteratee: ${GATE} }`],
  ])('tries again %s', async (_, step) => {
    const box = await failed(`tasks: [${step}]`);
    expect(await box.sh(box.resume)).toMatchObject({ status: 0, stderr: '' });
  });

  test('keeps to a fallback that the job went on with', async () => {
    const box = await failed(`
tasks: [{ name: a, exec: "test -e fixed && echo 1", fallback: { exec: echo 2 } }, ${GATE}]
outputs: { a: "\${a}" }`);
    expect((await box.sh(box.resume)).records).toEqual([{ a: 2 }]);
  });

  test('keeps a skipped item out of a loop that the job went on from', async () => {
    const box = await failed(`
tasks:
  - { name: a, each: [1, 2], onError: skip, iteratee: { exec: "(test -e fixed || test \${item} = 2) && echo \${item}" }, post: { exec: "true" } }
  - ${GATE}
outputs: { a: "\${a}" }`);
    expect((await box.sh(box.resume)).records).toEqual([{ a: [2] }]);
  });

  test('sets a finalized step up again', async () => {
    const box = await failed(
      'tasks: [{ exec: test -e fixed, pre: { exec: echo up >> log }, finalize: { exec: echo down >> log } }]',
    );
    await box.sh(box.resume);
    expect(box.lines('log')).toEqual(['up', 'down', 'up', 'down']);
  });

  test('keeps the inputs that it began with', async () => {
    const box = await failed(
      `inputs: { a: x, b: "\${$env.REGION}" }\ntasks: [${GATE}]\noutputs: { both: "\${a} \${b}" }`,
      '--input a=1',
      { REGION: 'eu' },
    );
    expect(await box.sh(`${box.resume} --input a=2`)).toMatchObject({ status: 2, stdout: '' });
    expect((await box.sh(`REGION=us ${box.resume}`)).records).toEqual([{ both: '1 eu' }]);
  });
});

describe('secrets', () => {
  test('stay out of the private journal, and come back on resuming', async () => {
    const box = await failed(
      `
inputs:
  - { name: token }
  - { name: pin, secret: true }
  - { name: phrase, secret: true, default: written-down }
tasks:
  - { name: a, exec: "echo once >> log; echo \${token} \${$env.API_KEY} \${phrase} Bearer spelled-out" }
  - { name: login, exec: "printf '{\\"access_token\\":\\"%s-%s\\"}' issued today" }
  - exec: echo \${token} >&2; test -e fixed
outputs: { all: "\${a} \${pin} \${login.access_token}" }`,
      '--input token=typed-in --input pin=q7z',
      { API_KEY: 'from-the-environment' },
    );
    const folder = dirname(box.journal);
    expect(statSync(folder).mode & 0o077).toBe(0);
    for (const name of readdirSync(folder)) {
      expect(statSync(`${folder}/${name}`).mode & 0o077).toBe(0);
      expect(readFileSync(`${folder}/${name}`, 'utf8')).not.toMatch(
        /typed-in|q7z|written-down|from-the-environment|spelled-out|issued-today/,
      );
    }
    expect(box.resume).toContain('--input token=VALUE --input pin=VALUE');
    expect((await box.sh(`pipeline job resume ${box.id}`)).status).toBe(2);
    const { records } = await box.sh(`pipeline job resume ${box.id} --input token=typed-in --input pin=q7z`);
    expect(records).toEqual([
      { all: 'typed-in from-the-environment written-down Bearer spelled-out q7z issued-today' },
    ]);
    expect(box.lines('log')).toEqual(['once']);
  });
});

describe('a running job', () => {
  async function running() {
    const box = project({
      'r.yml': `
tasks:
  - exec: echo first >> log
  - exec: echo $$ > pid; ${waitFor('go')}; echo second >> log
    finalize: { exec: touch tidied }
  - exec: echo third >> log`,
    });
    const job = box.start('exec pipeline run r.yml');
    const [pid] = await until(() => box.lines('pid').length > 0 && box.lines('pid'));
    return { ...box, job, pid, ...(await box.lastJob()) };
  }

  async function expectToFinish(box) {
    box.write('go', '');
    expect((await box.sh(`pipeline job resume ${box.id}`)).status).toBe(0);
    expect(box.lines('log')).toEqual(['first', 'second', 'third']);
  }

  test('is stopped with its call, and finalized', async () => {
    const box = await running();
    expect(box.status).toBe('running');
    expect((await box.sh(`pipeline job resume ${box.id}`)).stderr).toContain('still running');
    expect((await box.sh(`pipeline job stop ${box.id}`)).status).toBe(0);
    expect((await box.job.done).status).toBe(143);
    expect([(await box.lastJob()).status, isRunning(box.pid), box.exists('tidied')]).toEqual(['stopped', false, true]);
    await expectToFinish(box);
  });

  test('finishes its call after SIGINT, and starts no other', async () => {
    const box = await running();
    box.job.kill('SIGINT');
    await box.lastJob();
    box.write('go', '');
    expect((await box.job.done).status).toBe(130);
    expect([(await box.lastJob()).status, box.lines('log')]).toEqual(['stopped', ['first', 'second']]);
    await expectToFinish(box);
  });

  test('counts as failed once it is killed', async () => {
    const box = await running();
    box.job.kill('SIGKILL');
    process.kill(Number(box.pid), 'SIGKILL');
    await box.job.done;
    expect((await box.lastJob()).status).toBe('failed');
    await expectToFinish(box);
  });
});

test('old jobs are pruned, but successes push out no failure, and a damaged record stops nothing', async () => {
  const box = await failed(`tasks: [${GATE}]`);
  const folder = dirname(box.journal);
  const record = JSON.parse(readFileSync(`${folder}/${box.id}.json`, 'utf8'));
  const copy = (id, changes) => {
    writeFileSync(`${folder}/${id}.json`, JSON.stringify({ ...record, id, ...changes }));
    writeFileSync(`${folder}/${id}.journal`, '');
  };
  for (let index = 0; index < 70; index++)
    copy(`done-${index}`, { status: 'completed', startedAt: new Date().toISOString() });
  copy('ancient', { startedAt: '2001-01-01T00:00:00.000Z', endedAt: '2001-01-01T00:00:00.000Z' });
  writeFileSync(`${folder}/damaged.json`, '{"ver');
  expect(await box.sh('pipeline run r.yml')).toMatchObject({ status: 0, stderr: '' });
  const jobs = await box.jobs();
  expect(jobs.filter(({ status }) => status === 'failed')).toMatchObject([{ id: box.id }]);
  expect(jobs).toHaveLength(52);
  expect(readdirSync(folder).filter((name) => name.endsWith('.journal'))).toHaveLength(52);
});

test.each(['show', 'stop', 'resume'])('job %s refuses an unknown id', async (command) => {
  const { status, stderr } = await project().sh(`pipeline job ${command} nothing`);
  expect([status, stderr]).toEqual([2, expect.stringContaining('there is no job "nothing"')]);
});

describe('a recipe from git', () => {
  const commit = (word) =>
    `echo 'echo ${word}' > repo/ops/say.sh; git -C repo add .; git -C repo -c user.name=t -c user.email=t@t.test commit -qm ${word}`;
  async function repository() {
    const box = project({
      'repo/ops/r.yml': `
tasks: [{ exec: "test -e $XDG_STATE_HOME/../work/fixed" }, { name: word, exec: sh say.sh }]
outputs: { word: "\${word}" }`,
    });
    const { stdout } = await box.sh(`git init -qb main repo; ${commit('old')}; git -C repo rev-parse HEAD`);
    return { ...box, commit: stdout.trim(), at: (rest) => `git+file://${box.path('repo')}#${rest}` };
  }

  test('is pinned to the commit that it ran at', async () => {
    const box = await repository();
    const first = await box.sh(`pipeline run '${box.at('main:ops/r.yml')}'`);
    expect((await box.lastJob()).recipe).toBe(box.at(`${box.commit}:ops/r.yml`));
    await box.sh(`${commit('new')}; touch fixed; rm -r "$XDG_CACHE_HOME"`);
    const short = await box.sh(`pipeline run '${box.at(`${box.commit.slice(0, 8)}:ops/r.yml`)}'`);
    expect(short.records).toEqual([{ word: 'old' }]);
    expect((await box.sh(`rm -r "$XDG_CACHE_HOME"; ${resumeCommand(first)}`)).records).toEqual([{ word: 'old' }]);
    const latest = `pipeline run '${box.at('main:ops/r.yml')}'`;
    expect((await box.sh(`${latest} & ${latest}; wait`)).records).toEqual([{ word: 'new' }, { word: 'new' }]);
  });

  test.each([
    ['nope:ops/r.yml', 1, /cannot get nope/],
    ['main:no.yml', 2, /has no no\.yml/],
    ['main', 2, /is not git\+URL#REF:PATH/],
  ])('is refused at %s', async (rest, status, message) => {
    const box = await repository();
    expect(await box.sh(`pipeline run '${box.at(rest)}'`)).toMatchObject({
      status,
      stderr: expect.stringMatching(message),
    });
  });
});
