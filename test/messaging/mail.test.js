import { once } from 'node:events';
import { createServer } from 'node:net';
import { expect, onTestFinished, test } from 'vitest';
import { sandbox, until } from '../support/shell.js';
import { smtpServer } from './support.js';

function mailer(url, options, more = []) {
  const { sh, start, write } = sandbox({ SMTP_URL: url });
  const step = { 'mail.send': { to: 'team@example.com', from: 'shop@example.com', ...options } };
  write('r.yml', JSON.stringify({ pipeline: [{ pull: '-' }, Object.assign(step, ...more)] }));
  return { send: (...input) => sh('pipeline run r.yml', { input }), start };
}

test('a mail reaches every recipient, with exact numbers', async () => {
  const { url, mails } = await smtpServer();
  const { start } = mailer(url, { to: ['a@example.com', '${others}'], subject: 'Order ${id}', message: 'Is ${id}.' });
  const run = start('pipeline run r.yml');
  run.stdin.end('{"id":9007199254740993,"others":["b@example.com","C <c@example.com>"]}\n');
  expect(await run.done).toMatchObject({ status: 0, stdout: '' });
  expect(mails).toEqual([
    {
      from: 'shop@example.com',
      to: ['a@example.com', 'b@example.com', 'c@example.com'],
      head: expect.stringContaining('Subject: Order 9007199254740993'),
      body: 'Is 9007199254740993.\r\n',
    },
  ]);
});

test('line breaks in a value add no header and no command', async () => {
  const { url, mails } = await smtpServer();
  const text = 'hi\r\nBcc: other@example.net\r\n.\r\nRCPT TO:<other@example.net>';
  expect((await mailer(url, { subject: '${text}', message: '${text}' }).send({ text })).status).toBe(0);
  expect(mails).toMatchObject([{ to: ['team@example.com'], body: `${text}\r\n` }]);
  expect(mails[0].head).not.toMatch(/^Bcc/m);
});

test.each([
  ['${v}', 'a@example.com, other@example.net'],
  ['${v}', 'a@example.com\r\nBcc: other@example.net'],
  ['${v}@example.com', 'other@example.net,a'],
  ['${v}@example.com', 'other@example.net('],
  ['${v}@example.com', 'other@example.net'],
  ['A <${v}>', 'a@example.com>, <other@example.net'],
])('the address %s is refused with %j', async (to, v) => {
  const { url, mails } = await smtpServer();
  const { status, stderr } = await mailer(url, { to }).send({ v });
  expect([status, stderr, mails]).toEqual([1, expect.stringContaining('not one mail address'), []]);
});

test.each(['Doe, Jane', 'Acme (EU)', 'Zoë "Z"', '<other@example.net>', 'other@example.net('])(
  'the name %s stays a name',
  async (name) => {
    const { url, mails } = await smtpServer();
    await mailer(url, { to: '${name} <${address}>' }).send({ name, address: 'a@example.com' });
    expect(mails).toMatchObject([{ to: ['a@example.com'] }]);
  },
);

test('it logs in, and a wrong password is not shown', async () => {
  const onAuth = ({ password }, _, done) => done(password === 'r!ght/one' ? null : new Error('no'), { user: 1 });
  const { url, mails } = await smtpServer({ authOptional: false, onAuth });
  const withPassword = (password) => mailer(url.replace('//', `//me:${encodeURIComponent(password)}@`)).send({});
  expect([(await withPassword('r!ght/one')).status, mails.length]).toEqual([0, 1]);
  const { status, stderr } = await withPassword('hunter22');
  expect([status, stderr]).toEqual([1, expect.stringContaining('refused the login')]);
  expect(stderr).not.toContain('hunter22');
});

test.each([
  [451, 0, 2],
  [550, 1, 1],
])('after a %i the status is %i, with %i tries', async (responseCode, status, expected) => {
  let tries = 0;
  const onRcptTo = (_, __, done) => done(tries++ ? null : Object.assign(new Error('no'), { responseCode }));
  const { url } = await smtpServer({ onRcptTo });
  const result = await mailer(url, {}, [{ retry: 2, delay: '10ms' }]).send({});
  expect([result.status, tries]).toEqual([status, expected]);
});

test('a timeout ends the connection', async () => {
  let isClosed = false;
  const silent = createServer((socket) => socket.on('error', () => {}).on('close', () => (isClosed = true)));
  await once(silent.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void silent.close());
  const { start } = mailer(`smtp://127.0.0.1:${silent.address().port}`, {}, [{ timeout: '1s', onError: 'log' }]);
  const run = start('pipeline run r.yml');
  run.stdin.write('{}\n');
  await until(() => isClosed, 'the end of the connection', 20_000);
  expect(run.status).toBeUndefined();
});

test('without a server it says what to set', async () => {
  expect(await mailer('').send({})).toMatchObject({ status: 2, stderr: expect.stringContaining('SMTP_URL') });
});
