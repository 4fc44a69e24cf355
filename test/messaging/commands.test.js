import { existsSync, rmSync } from 'node:fs';
import { afterAll, describe, expect, test } from 'vitest';
import { freePort } from '../support/ports.js';
import { lacks, numbered, until } from '../support/shell.js';
import { makeCertificates } from './certificates.js';
import { idsOf, lacksBroker, range, useBroker } from './support.js';

const envelope = (value, valueType = 'string', more = {}) => ({ status: 200, valueType, value, ...more });

describe.skipIf(lacksBroker)('msg', () => {
  const tls = {};
  const broker = useBroker(async () => {
    Object.assign(tls, { folder: makeCertificates(), port: await freePort() });
    const config = `max_message_size = 100000
      listeners.ssl.1 = 127.0.0.1:${tls.port}
      ssl_options.cacertfile = ${tls.folder}/ca.pem
      ssl_options.certfile = ${tls.folder}/server.pem
      ssl_options.keyfile = ${tls.folder}/server.key`;
    return { config: config.replace(/^ +/gm, '') };
  });
  afterAll(() => rmSync(tls.folder, { recursive: true }));

  describe.skipIf(lacks('amqp-tools', existsSync('/usr/bin/amqp-publish')))('with amqp-tools', () => {
    test.each(['classic', 'quorum'])('reads every kind of body from a %s queue', async (type) => {
      const { sh } = await broker.shell([], type, { 'x-max-length': 100 });
      const { records, stdout, status } = await sh(String.raw`
        publish() { amqp-publish -u $AMQP_URL -r $Q "$@"; }
        publish -b '{"id":9007199254740993,"x":1.10}'
        printf '{\n  "a": "b  c"\n}\n' | publish
        publish -b 'héllo there'
        publish -C text/xml -b '<a/>'
        printf '\377\000\001' | publish
        publish < /dev/null
        msg receive --queue $Q --limit 6`);
      expect(status).toBe(0);
      expect(stdout.split('\n')[0]).toBe('{"id":9007199254740993,"x":1.10}');
      expect(records.slice(1)).toEqual([
        { a: 'b  c' },
        envelope('héllo there'),
        envelope('<a/>', 'text/xml'),
        envelope('/wAB', 'application/octet-stream', { encoding: 'base64' }),
        envelope(''),
      ]);
    });

    test.each([
      [`'{"n":9007199254740993,"x":0.10000000000000000001}'`, '{"n":9007199254740993,"x":0.10000000000000000001}'],
      [`'{\n "a": 1\n}'`, '{"a":1}'],
      ['hello', JSON.stringify(envelope('hello'))],
      [`'<a/>' --content-type text/xml`, JSON.stringify(envelope('<a/>', 'text/xml'))],
      ['hello --raw', 'hello'],
      [`'' --raw`, ''],
      [`'\${x} $\${y}' --raw`, '${x} $${y}'],
    ])('sends %j', async (words, body) => {
      const { sh } = await broker.shell();
      expect(await sh(`msg send $Q ${words} --queue $Q && amqp-get -u $AMQP_URL -q $Q`)).toMatchObject({
        status: 0,
        stdout: body,
      });
    });

    test('binary passes through --meta unchanged', async () => {
      const { sh } = await broker.shell([]);
      const { stdout } = await sh(String.raw`printf '\377\000\001' | amqp-publish -u $AMQP_URL -r $Q
        msg receive --queue $Q --limit 1 --meta | msg send $Q.copy --meta --queue $Q.copy
        amqp-get -u $AMQP_URL -q $Q.copy | od -An -tx1`);
      expect(stdout.trim()).toBe('ff 00 01');
    });
  });

  test('* matches one word and # any number, on queues with derived names', async () => {
    const { sh } = await broker.shell();
    const input = ['a.b', 'a.b.c', 'a'].map((key) => ({ key }));
    const created = await sh(`msg receive 'a.*' --drain; msg receive 'a.#' --drain`);
    expect(created.stderr).toContain('created the durable queue cli_pipeline_a.*');
    expect((await sh(`msg send '\${key}'`, { input })).status).toBe(0);
    expect((await sh(`msg receive 'a.*' --drain`)).records).toEqual([input[0]]);
    expect((await sh(`msg receive 'a.#' --drain`)).records).toEqual(input);
  });

  test('headers and properties arrive, and a long number in a header keeps its digits', async () => {
    const { sh, queue } = await broker.shell();
    const { records } = await sh(`
      msg send $Q '{"id":9007199254740993,"n":2}' --queue $Q -H 'id: \${id}' -H 'n: \${n}' -H 'a: b' --message-priority 3
      msg receive --queue $Q --drain --meta`);
    expect(records).toMatchObject([{ key: queue, priority: 3, headers: { id: '9007199254740993', n: 2, a: 'b' } }]);
  });

  test('a forwarded message has its new key, and its headers route it nowhere else', async () => {
    const { sh, queue } = await broker.shell();
    const headers = { 'x-pipeline-key': 'old', 'x-pipeline-deliveries': 4, CC: [`${queue}.other`], kept: 1 };
    const { records } = await sh(
      `msg declare $Q.other $Q.other; msg send $Q --queue $Q --meta; msg receive --queue $Q --drain --meta`,
      { input: [{ key: 'old', headers, body: 1 }] },
    );
    expect(records.map(({ key, headers }) => [key, headers])).toEqual([[queue, { kept: 1 }]]);
    expect(await broker.count(`${queue}.other`)).toBe(0);
  });

  test('a value stays one word of a key', async () => {
    const { sh, queue } = await broker.shell();
    const input = ['eu.admin', '#', '*', 'a\nb', '$(id) é'].map((region) => ({ region }));
    const { records } = await sh(
      `msg declare $Q "$Q.*"; msg send $Q'.\${region}' && msg receive --queue $Q --drain --meta`,
      { input },
    );
    expect(records.map(({ key }) => decodeURIComponent(key))).toEqual(input.map(({ region }) => `${queue}.${region}`));
  });

  test('a key from a record is never bound as a pattern', async () => {
    const { sh } = await broker.shell();
    const { status, stderr } = await sh(`msg send '\${key}' --queue $Q`, { input: [{ key: 'wild.#' }] });
    expect([status, stderr]).toEqual([1, expect.stringContaining('wildcard')]);
  });

  test.each([
    ['create', 0, true],
    ['create,delete', 0, false],
    ['delete', 0, false],
    ['false', 0, true],
    ['delete', 1, true],
  ])('--manage-queue %s with %i left: the queue stays is %s', async (mode, left, stays) => {
    const { sh, queue } = await broker.shell(numbered(1 + left));
    expect((await sh(`msg receive $Q --queue $Q --limit 1 --manage-queue ${mode}`)).records).toEqual([{ id: 0 }]);
    expect(await broker.has(queue)).toBe(stays);
  });

  test('a quorum queue is kept, because it cannot be deleted only if empty', async () => {
    const { sh, queue } = await broker.shell(numbered(1), 'quorum');
    const { status, stderr } = await sh('msg receive --queue $Q --drain --manage-queue delete');
    expect([status, stderr]).toEqual([0, expect.stringMatching(/^[^\n]*is kept[^\n]*quorum[^\n]*\n$/)]);
    expect(await broker.count(queue)).toBe(0);
  });

  test.each(['classic', 'quorum'])('--limit 3 on 50 leaves 47 in a %s queue', async (type) => {
    const { sh, queue } = await broker.shell(numbered(50), type);
    expect((await sh('msg receive --queue $Q --limit 3')).records).toEqual(numbered(3));
    expect((await sh('msg stat $Q')).records).toEqual([{ queue, messages: 47, consumers: 0, dead: 0 }]);
  });

  test.each([
    ['--until "id == 2"', 3],
    ['| head -3', 3],
    ['| process --limit 3', 3],
    ['--idle 300ms', 50],
    ['--drain --ack auto', 50],
  ])('receive %s takes %i', async (words, count) => {
    const { sh, queue } = await broker.shell(numbered(50));
    expect((await sh(`msg receive --queue $Q ${words}`)).records).toEqual(numbered(count));
    expect(await broker.count(queue)).toBe(50 - count);
  });

  test.each([
    ['classic', {}],
    ['quorum', { 'x-delivery-limit': 2 }],
  ])('peeking again and again leaves a %s queue whole', async (type, settings) => {
    const { sh } = await broker.shell(numbered(20), type, settings);
    for (const end of ['--drain', '--limit 20', '--drain', '--limit 20'])
      expect(idsOf((await sh(`msg receive --queue $Q --ack peek ${end}`)).records)).toEqual(range(20));
    expect(idsOf((await sh('msg receive --queue $Q --drain')).records)).toEqual(range(20));
  });

  test('--tap sees messages and takes none', async () => {
    const { sh, start, queue } = await broker.shell();
    const tap = start('msg receive $Q --tap --limit 1');
    let sent = 0;
    await until(async () => (await sh('msg send $Q 7 --queue $Q')) && ++sent && tap.stdout);
    expect(await tap.done).toMatchObject({ status: 0, records: [7] });
    expect(await broker.count(queue)).toBe(sent);
  });

  test('pull and push speak TLS with a private authority, and refuse an unknown one', async () => {
    const { sh } = await broker.shell();
    const target = `amqps://127.0.0.1:${tls.port} --queue $Q`;
    const trusted = `${target} --cacert ${tls.folder}/ca.pem`;
    expect((await sh(`push ${trusted} && pull ${trusted} --drain`, { input: numbered(3) })).records).toEqual(
      numbered(3),
    );
    expect(await sh(`pull ${target} --drain`)).toMatchObject({
      status: 1,
      stderr: expect.stringContaining('--cacert'),
    });
  });

  test.each([
    ['msg send a 1 --url amqp://127.0.0.1:$CLOSED', 1, /cannot reach a broker.*--url/],
    ['msg receive a --url amqp://127.0.0.1:$CLOSED', 1, /cannot reach a broker.*--url/],
    ['msg send a 1 --url amqp://guest:hunter22@127.0.0.1:$PORT', 1, /refused the login.*password/],
    ['msg stat a --url $AMQP_URL/nowhere', 1, /virtual host/],
    ['msg send a 1 --exchange nope', 1, /no exchange "nope"/],
    ['msg receive a --exchange nope', 1, /no exchange "nope"/],
    ['msg send no.taker 1', 1, /no queue takes the key "no.taker".*--allow-unrouted/],
    ['msg receive --queue nope', 1, /no queue "nope".*msg declare/],
    ['msg receive a --queue nope --manage-queue false', 1, /no queue "nope"/],
    ['msg replay nope', 1, /no queue "nope"/],
    ['msg declare amq.mine a', 1, /refused.*amq\./],
    [`msg declare ${'q'.repeat(256)}`, 2, /255 bytes/],
    [`msg declare q ${'k'.repeat(256)}`, 2, /255 bytes/],
    [`msg declare '' a`, 2, /255 bytes/],
    ['msg send a 1 --url http://127.0.0.1:$CLOSED', 2, /amqp:\/\//],
    [`msg send --queue $Q '{"id":1}'`, 2, /key comes before the payload/],
    ['msg receive', 2, /give a key/],
    ['msg send $Q 1 --queue $Q; msg receive --queue $Q | process --sort id', 1, /--drain/],
  ])('%s fails and says what to do', async (command, status, words) => {
    const { sh } = await broker.shell();
    const result = await sh(command, { env: { CLOSED: await freePort(), PORT: broker.port } });
    expect([result.status, result.stderr]).toEqual([status, expect.stringMatching(words)]);
    expect(result.stderr).not.toMatch(/hunter22|\n\s+at /);
  });

  test('lines that are not UTF-8 need --encoding', async () => {
    const { sh } = await broker.shell([]);
    const input = Buffer.from('café\n', 'latin1');
    expect(await sh('msg send --queue $Q', { input })).toMatchObject({ status: 1 });
    const { records } = await sh('msg send --queue $Q --encoding latin1; msg receive --queue $Q --drain', { input });
    expect(records).toEqual([envelope('café')]);
  });

  test('a line past the limit sends no message in its place', async () => {
    const { sh } = await broker.shell([]);
    const refused = await sh('msg send --queue $Q --max-line 1KB', { input: `${'x'.repeat(2000)}\n` });
    expect([refused.status, refused.stderr]).toEqual([1, expect.stringContaining('stdin:1: this line is past')]);
    expect((await sh('msg receive --queue $Q --drain')).stdout).toBe('');
  });

  test('--allow-unrouted accepts a key that no queue takes', async () => {
    const { sh } = await broker.shell();
    expect(await sh('msg send no.taker 1 --allow-unrouted')).toMatchObject({ status: 0, stderr: '' });
  });

  test('an oversized message fails alone', async () => {
    const { sh, read } = await broker.shell([]);
    const input = [{ id: 0 }, { id: 1, text: 'x'.repeat(200_000) }, { id: 2 }];
    expect((await sh('msg send --queue $Q --dead-letter dead.ndjson', { input })).status).toBe(3);
    expect(read('dead.ndjson')).toContain('max_message_size');
    expect([...new Set(idsOf((await sh('msg receive --queue $Q --drain')).records))]).toEqual([0, 2]);
  });

  test('a full queue fails the sender', async () => {
    const { sh } = await broker.shell([], 'classic', { 'x-max-length': 2, 'x-overflow': 'reject-publish' });
    const { status, stderr } = await sh('msg send --queue $Q', { input: numbered(3) });
    expect([status, stderr]).toEqual([1, expect.stringContaining('full')]);
  });
});
