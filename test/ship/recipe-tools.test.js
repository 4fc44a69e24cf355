import { readdirSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { httpServer } from '../support/http.js';
import { sandbox } from '../support/shell.js';

/** Runs a command beside `r.yml`, and lists the files that it made. */
async function withRecipe(recipe, command, files = {}) {
  const box = sandbox({ AMQP_URL: (await httpServer()).url.replace('http', 'amqp') });
  const given = { 'r.yml': recipe, ...files };
  for (const [name, text] of Object.entries(given)) box.write(name, text);
  const result = await box.sh(command);
  return Object.assign(result, { made: readdirSync(box.folder).filter((name) => !(name in given)) });
}

describe('check', () => {
  test('runs nothing, and needs no inputs', async () => {
    const recipe = 'inputs: [{name: to, required: true}]\ntasks:\n  - exec: touch ran ${to}';
    expect(await withRecipe(recipe, 'pipeline check r.yml')).toMatchObject({ status: 0, stderr: '', made: [] });
  });

  test('reports the mistake in each recipe', async () => {
    const { status, stderr } = await withRecipe(
      'tasks:\n  - exec: ls\n    retries: 2',
      'pipeline check r.yml b.yml c.yml',
      {
        'b.yml': 'tasks:\n  - exce: ls',
      },
    );
    expect(status).toBe(2);
    expect(stderr).toMatch(/r\.yml:3:5: .*Did you mean "retry"\?\n.*b\.yml:2:5: .*"exec"\?\n.*c\.yml/);
  });

  test('warns of an option without effect', async () => {
    const { status, stderr } = await withRecipe('tasks: [{exec: ls, delay: 1s}]', 'pipeline check r.yml');
    expect([status, stderr]).toEqual([0, expect.stringContaining('"delay" has no effect')]);
  });
});

describe('graph', () => {
  const recipe = `tasks:
  - switch: size > 1
    cases: { true: [{ exec: echo "big", retry: 2 }] }
    default: { print: small }
  - http: https://me:hunter2secret@api.test/a
    fallback: { var: 0 }`;

  test('draws branches, and hides passwords', async () => {
    expect((await withRecipe(recipe, 'pipeline graph r.yml')).stdout).toBe(`● switch size > 1
│   ├─ true
│   │  ● exec echo "big"
│   │      retry: 2
│   └─ default
│      ● print small
│
● http https://me:***@api.test/a
    └─ fallback
       ● var 0
`);
  });

  test('escapes what Mermaid would read as its own', async () => {
    const { stdout } = await withRecipe(recipe, 'pipeline graph r.yml --mermaid');
    expect(stdout).toContain('flowchart TD\n  step1["switch size #62; 1"]\n');
    expect(stdout).toContain('  step2["exec echo #34;big#34;<br>retry: 2"]\n  step1 -.->|"true"| step2\n');
    expect(stdout).toContain('  step1 --> step4\n');
  });
});

describe('test', () => {
  const STREAM = `pipeline:
  - pull: absent.ndjson
    state: s
  - { exec: touch ran, as: answer, retry: 1, delay: 1h, cache: 1h, cacheDir: cache, throttle: 1/1h }
  - { push: out.csv, label: file }`;
  const LISTENER = `pipeline:
  - message.receive: a.b
  - { exec: touch ran, deadLetter: dead.ndjson }
  - message.send: c.d
  - message.ack`;
  const JOB = `inputs: { n: 1 }
tasks:
  - { exec: touch ran, name: first }
  - sleep: 1h
  - message.send: { key: a.b, payload: { n: "\${n}" } }
outputs: { sum: "\${first + n}" }`;
  const answered = 'records: [{a: 1}], output: [{answer: 2, a: 1}]';
  const run = (recipe, testCase) => withRecipe(recipe, 'pipeline test r.yml', { 'r.test.yml': `- {${testCase}}` });

  test.each([
    ['a result, in any key order', STREAM, `${answered}, calls: {answer: 2}`],
    ['a retry', STREAM, `${answered}, calls: {exec: {results: [{error: busy}, 2]}}`],
    ['an expected failure', STREAM, 'records: [{}], calls: {exec: {error: busy}}, error: busy'],
    ['a failing sink', STREAM, 'records: [{}], calls: {exec: 1, file: {error: full}}, error: full'],
    [
      'a named sink',
      STREAM,
      'records: [{}], calls: {exec: {result: {error: 1}}}, sent: {file: [{answer: {error: 1}}]}',
    ],
    ['a listener', LISTENER, 'records: [1], calls: {exec: 2}, sent: {message.send: [2], dead-letter: []}'],
    ['a dead letter', LISTENER, 'records: [1], calls: {exec: {error: no}}, output: [], sent: {dead-letter: [1]}'],
    ["a job's outputs", JOB, 'inputs: {n: 2}, calls: {first: 3}, output: {sum: 5}'],
  ])('passes, and touches nothing, with %s', async (_, recipe, testCase) => {
    const { status, stdout, stderr, made } = await run(recipe, testCase);
    expect({ status, made }, stdout + stderr).toEqual({ status: 0, made: [] });
  });

  test.each([
    ['a difference', `${answered}, calls: {answer: 3}`, 1, '- {"answer":2,"a":1}\n     + {"a":1,"answer":3}'],
    ['a missing record', 'output: [1]', 1, '- 1\n'],
    [
      'the last digit of a long number',
      'records: [{}], calls: {exec: 9007199254740993}, output: [{answer: 9007199254740992}]',
      1,
      '+ {"answer":9007199254740993}',
    ],
    ['a call without a stand-in', answered, 1, 'Add "answer" under calls'],
    ['a failure that does not come', 'error: busy', 1, 'should have failed with "busy"'],
    ['another failure', 'records: [{}], calls: {exec: {error: gone}}, error: busy', 1, 'gone'],
    ['a misspelt step', `${answered}, calls: {anwser: 2}`, 2, 'Did you mean "answer"?'],
    ['a case that expects nothing', 'records: [1]', 2, 'must state output, sent or error'],
  ])('fails on %s', async (_, testCase, expectedStatus, text) => {
    const { status, stdout, stderr } = await run(STREAM, testCase);
    expect(stdout + stderr).toContain(text);
    expect(status).toBe(expectedStatus);
  });

  test.each([
    ['no file', {}, 'Write them in r.test.yml'],
    ['an empty list', { 'r.test.yml': 'cases: []' }, 'no cases'],
  ])('does not pass with %s of cases', async (_, files, text) => {
    const { status, stderr } = await withRecipe(STREAM, 'pipeline test r.yml', files);
    expect([status, stderr]).toEqual([2, expect.stringContaining(text)]);
  });
});

describe('run --dry-run', () => {
  test('reads, shows the rest, and changes nothing', async () => {
    const { url, requests } = await httpServer(() => ({ tier: 'gold' }));
    const recipe = `pipeline:
  - { pull: in.ndjson, state: s, deadLetter: dead.ndjson }
  - { http: "${url}/read", as: customer }
  - { http: "${url}/write", method: DELETE, header: "Authorization: Bearer hunter2secret" }
  - exec: touch ran
  - message.send: a.b
  - push: out.ndjson`;
    const { stdout, records, made } = await withRecipe(recipe, 'pipeline run r.yml --dry-run', {
      'in.ndjson': '{"id":1}\nnot json\n',
    });
    expect(requests.map(({ method, path }) => `${method} ${path}`)).toEqual(['GET /read']);
    expect(made).toEqual([]);
    expect(stdout).not.toContain('hunter2secret');
    expect(records).toEqual(
      expect.arrayContaining(
        [
          { method: 'DELETE' },
          { command: expect.arrayContaining(['touch ran']) },
          { key: 'a.b' },
          { file: 'out.ndjson', record: { id: 1, customer: { tier: 'gold' } } },
          { file: 'dead.ndjson' },
        ].map((part) => expect.objectContaining(part)),
      ),
    );
  });

  test('goes through a loop over the result of a command that it did not run', async () => {
    const recipe = `tasks:
  - { exec: ls, name: files, result: lines }
  - { each: "\${files}", iteratee: { exec: "touch \${item}" } }`;
    const { status, records, stderr, made } = await withRecipe(recipe, 'pipeline run r.yml --dry-run');
    expect({ status, shown: records.length, made }, stderr).toEqual({ status: 0, shown: 2, made: [] });
  });

  test('leaves no job behind', async () => {
    const { stdout } = await withRecipe('tasks: [{exec: ls}]', 'pipeline run r.yml --dry-run >&2; pipeline job list');
    expect(stdout).toBe('');
  });
});
