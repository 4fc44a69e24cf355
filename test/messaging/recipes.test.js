import { rmSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { httpServer } from '../support/http.js';
import { freePort } from '../support/ports.js';
import { numbered, ROOT, sandbox, until } from '../support/shell.js';
import { idsOf, lacksBroker, range, smtpServer, useBroker } from './support.js';

const SALES = `${ROOT}/recipes/sales`;

test('the cases of the sales recipes pass', async () => {
  expect((await sandbox().sh(`pipeline test ${SALES}/*.test.yml`)).status).toBe(0);
});

describe.skipIf(lacksBroker)('recipes on a broker', () => {
  const broker = useBroker();
  const listens = (queue) => until(() => broker.consumers(queue), `a consumer of ${queue}`);
  const deadLetters = async (sh, queue) => (await sh(`msg receive --queue ${queue}.dead --drain --meta`)).records;

  test('notify-team mails each new order, and waits for a mail server that is down', async () => {
    const { sh, start } = await broker.shell();
    const port = await freePort();
    const run = start(`pipeline run ${SALES}/notify-team.yml`, { env: { SMTP_URL: `smtp://127.0.0.1:${port}` } });
    await listens('sales_pipeline_notify-team');
    await sh('msg send sales.order.created', { input: [7, 8].map((id) => ({ id, customer: 'Acme', total: 12.5 })) });
    await until(() => run.stderr.includes('Pausing'));
    const { mails } = await smtpServer({}, port);
    await until(() => mails.length === 2);
    expect(mails.map(({ to, body }) => `${to} ${body.trim()}`).sort()).toEqual(
      [7, 8].map((id) => `sales@example.com Acme has placed order ${id}, for a total of 12.5.`),
    );
  });

  test('acking the good half of a batch leaves its bad message to the dead letters', async () => {
    const { sh, write, queue } = await broker.shell(numbered(8));
    const { url } = await httpServer(({ json }, response) =>
      json.some(({ id }) => id === 6) ? response.writeHead(400).end() : json,
    );
    const source = { queue, limit: 8, maxBatchItems: 8, failureAction: 'drop' };
    write('r.yml', JSON.stringify({ pipeline: [{ 'message.receive': source }, { push: url }, 'message.ack'] }));
    expect((await sh('pipeline run r.yml')).status).toBe(3);
    expect([(await deadLetters(sh, queue)).map(({ body }) => body), await broker.count(queue)]).toEqual([
      [{ id: 6 }],
      0,
    ]);
  });

  test('import-batches posts lists of at most 100', async () => {
    const { sh, start } = await broker.shell();
    const { url, requests } = await httpServer();
    await sh('msg send sales.order.paid --queue sales_pipeline_import-batches', { input: numbered(250) });
    start(`pipeline run ${SALES}/import-batches.yml --input warehouse=${url}`);
    const orders = () => requests.flatMap(({ json }) => json.orders);
    await until(() => orders().length === 250);
    expect([idsOf(orders()), Math.max(...requests.map(({ json }) => json.count))]).toEqual([range(250), 100]);
  });

  test('review-refunds acks, returns and drops', async () => {
    const { sh, start } = await broker.shell();
    const queue = 'sales_pipeline_review-refunds';
    let looks = 0;
    const shop = await httpServer(({ path }) => ({ status: path === '/orders/2' && looks++ === 0 ? 'open' : 'paid' }));
    const input = [5, 0, 9].map((amount, order) => ({ order, amount }));
    await sh(`msg send sales.refund.requested --queue ${queue}`, { input });
    const run = start(`exec pipeline run ${SALES}/review-refunds.yml --input shop=${shop.url}`);
    await until(() => (run.stdout + run.stderr).includes('refunded 9'));
    run.kill('SIGTERM');
    expect((await run.done).status).toBe(143);
    expect(shop.requests.filter(({ path }) => path === '/refunds').map(({ json }) => json.order)).toEqual([0, 2]);
    expect([looks, await broker.count(queue)]).toEqual([2, 0]);
    expect(await deadLetters(sh, queue)).toMatchObject([
      {
        key: 'sales.refund.requested',
        body: input[1],
        headers: { 'x-pipeline-error': 'a refund needs a positive amount' },
      },
    ]);
  });

  test('a failure after message.ack does not bring the message back, and is reported', async () => {
    const { sh, write, queue } = await broker.shell(numbered(1));
    write(
      'r.yml',
      `pipeline:\n- message.receive: {queue: ${queue}, drain: true}\n- type: message.ack\n- fail: too late`,
    );
    const { stderr, records } = await sh('pipeline run r.yml; msg stat $Q');
    expect([stderr, records]).toMatchObject([expect.stringContaining('too late'), [{ messages: 0, dead: 0 }]]);
  });

  test.each([
    ['', [{ id: 0 }]],
    ['payload: { n: "${id + 1}" }', [{ n: 1 }]],
    [`payload: '{"n": \${id}}'`, [{ n: 0 }]],
    ['payload: "order ${id}"', [{ status: 200, valueType: 'string', value: 'order 0' }]],
    ['payload: "<a/>", contentType: text/xml', [{ status: 200, valueType: 'text/xml', value: '<a/>' }]],
    ['payload: null', []],
    ['payload: ""', []],
  ])('message.send with {%s}', async (options, sent) => {
    const { sh, write, queue } = await broker.shell([]);
    write('r.yml', `pipeline:\n- pull: "-"\n- message.send: {queue: ${queue}, ${options}}`);
    const result = await sh('pipeline run r.yml && msg receive --queue $Q --drain', { input: numbered(1) });
    expect(result).toMatchObject({ status: 0, records: sent });
  });

  describe('serve', () => {
    const recipe = (key, label, more = '') =>
      `pipeline:\n- message.receive: {key: ${key}, ${more}}\n- map: "'${label} ' + $"\n`;

    test('follows saves, broken edits and deletions', async () => {
      const { sh, start, write, path } = await broker.shell();
      const port = await freePort();
      write('app/a.yml', recipe('serve.a', 'first', 'manageQueue: "create,delete"'));
      write('app/job.yml', 'tasks:\n- print: a job ran');
      const server = start(`exec pipeline serve app --metrics ${port}`);
      const answers = async (key, text) => {
        await sh(`msg send ${key} ${text.split(' ')[1]}`);
        await until(() => server.stdout.includes(text), `${text} in ${server.stderr}`);
      };
      await listens('app_pipeline_a');
      await answers('serve.a', 'first 1');

      write('app/b.yml', recipe('serve.b', 'other'));
      await listens('app_pipeline_b');
      await answers('serve.b', 'other 2');
      const metrics = await (await fetch(`http://127.0.0.1:${port}/metrics`)).json();
      expect(Object.keys(metrics.recipes).sort()).toEqual(['a.yml', 'b.yml']);

      write('app/a.yml', 'pipeline:\n- message.recieve: x');
      await until(() => server.stderr.includes('earlier version of a.yml goes on'));
      await answers('serve.a', 'first 3');

      write('app/a.yml', recipe('serve.c', 'second', 'manageQueue: "create,delete"'));
      await until(() => server.stderr.includes('a.yml: restarted'));
      await listens('app_pipeline_a');
      await answers('serve.c', 'second 4');
      expect((await sh('msg send serve.a 5')).stderr).toContain('no queue takes');

      rmSync(path('app/a.yml'));
      await until(() => server.stderr.includes('a.yml: stopped'));
      expect(await broker.has('app_pipeline_a')).toBe(false);
      await answers('serve.b', 'other 6');

      server.kill('SIGTERM');
      expect(await server.done).toMatchObject({
        status: 143,
        records: ['first 1', 'other 2', 'first 3', 'second 4', 'other 6'],
      });
      expect(await broker.count('app_pipeline_b')).toBe(0);
    });

    test('restarts under load lose and repeat nothing', async () => {
      const { start, write, queue } = await broker.shell(numbered(3000));
      const { url, requests } = await httpServer();
      const save = (name) =>
        write('app/r.yml', `pipeline:\n- message.receive: {queue: ${queue}}\n- push: ${url}/${name}\n  batchSize: 5`);
      const taken = () => requests.flatMap(({ json }) => json);
      save('old');
      const server = start('pipeline serve app');
      await until(() => requests.length > 0);
      save('new');
      await until(() => taken().length >= 3000 && server.stderr.includes('restarted'));
      expect(idsOf(taken())).toEqual(range(3000));
    });

    test('starts a recipe again until its queue is there, and outlasts its folder', async () => {
      const { sh, start, write, path, queue } = await broker.shell();
      write('app/r.yml', `pipeline:\n- message.receive: {queue: ${queue}}`);
      const server = start('pipeline serve app');
      await until(() => server.stderr.includes('no queue'));
      await sh('msg send --queue $Q', { input: [1] });
      await until(() => server.stdout === '1\n');
      rmSync(path('app'), { recursive: true });
      await until(() => server.stderr.includes('r.yml: stopped'));
    });
  });
});
