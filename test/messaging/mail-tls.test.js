import { readFileSync, rmSync } from 'node:fs';
import { afterAll, expect, test } from 'vitest';
import { sandbox } from '../support/shell.js';
import { makeCertificates } from './certificates.js';
import { smtpServer } from './support.js';

const folder = makeCertificates();
afterAll(() => rmSync(folder, { recursive: true }));
const [ca, key, cert] = ['ca.pem', 'server.key', 'server.pem'].map((name) => readFileSync(`${folder}/${name}`, 'utf8'));

const PASSWORD = 'hunter/22';
const SERVERS = { smtps: { secure: true }, starttls: { disabledCommands: [] }, plain: {} };
/** It leads to loopback, but mail.send takes it for another host. */
const ELSEWHERE = '[::ffff:127.0.0.1]';

async function send(kind, { scheme = kind === 'smtps' ? 'smtps' : 'smtp', host = '127.0.0.1', query = '', ...more }) {
  const { cacert, password = encodeURIComponent(PASSWORD), server } = more;
  const logins = [];
  const onAuth = ({ password }, { secure }, done) => done(null, { user: logins.push({ password, secure }) });
  const { url, mails } = await smtpServer({ key, cert, authOptional: false, onAuth, ...SERVERS[kind], ...server });
  const { sh, write } = sandbox();
  const step = { to: 'a@example.com', from: 'b@example.com', cacert };
  write('mail/ca.pem', ca);
  write('mail/r.yml', JSON.stringify({ pipeline: [{ pull: '-' }, { 'mail.send': step }] }));
  const env = { SMTP_URL: `${scheme}://me:${password}@${host}:${new URL(url).port}${query}` };
  const { status, stderr } = await sh('pipeline run mail/r.yml', { input: [{}], env });
  expect(stderr).not.toContain('hunter');
  return { status, stderr, logins, mails: mails.length };
}

test.each(['smtps', 'starttls'])('it logs in over %s, and trusts a private authority', async (kind) => {
  const logins = [{ password: PASSWORD, secure: true }];
  expect(await send(kind, { cacert: 'ca.pem' })).toEqual({ status: 0, stderr: '', logins, mails: 1 });
});

test.each([
  ['smtps', {}, 1, /cannot trust.*cacert/],
  ['starttls', {}, 1, /cannot trust.*cacert/],
  ['starttls', { cacert: 'ca.pem', host: ELSEWHERE }, 1, /for another host/],
  ['plain', { host: ELSEWHERE }, 1, /no STARTTLS.*password/],
  ['plain', { host: ELSEWHERE, query: '?requireTLS=false&ignoreTLS=true' }, 1, /no STARTTLS.*password/],
  ['plain', { scheme: 'smtps' }, 1, /use smtp:\/\//],
  ['smtps', { cacert: 'r.yml' }, 2, /no PEM certificate/],
  ['plain', { password: PASSWORD }, 2, /Percent-encode/],
])('a %s server with %j gets no password', async (kind, settings, status, words) => {
  expect(await send(kind, settings)).toEqual({ status, stderr: expect.stringMatching(words), logins: [], mails: 0 });
});

test('a password that the server repeats is not shown', async () => {
  const server = { onRcptTo: (_, __, done) => done(new Error(`not with ${PASSWORD}`)) };
  expect((await send('starttls', { cacert: 'ca.pem', server })).stderr).toContain('not with ***');
});
