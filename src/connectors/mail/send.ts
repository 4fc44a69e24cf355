import { Socket } from 'node:net';
import { createTransport } from 'nodemailer';
import type { MailboxAddress } from 'nodemailer/lib/addressparser';
import { causeOf, codeOf, Failure } from '../../core/errors.ts';
import { inFolder } from '../../core/files.ts';
import { listOf } from '../../core/option-types.ts';
import { isUntrusted } from '../authorities.ts';
import type { CallStep, Site } from '../connector.ts';
import { addressFiller, oneLine } from './addresses.ts';
import type { MailOptions } from './index.ts';
import { serverOf } from './server.ts';

interface Mail {
  to: MailboxAddress[];
  from: MailboxAddress;
  subject: string;
  text: string;
}

const SILENCE_LIMIT = 30_000;

export function mailStep(options: MailOptions, { language, run, folder, place, isOffline }: Site): CallStep<Mail> {
  const cacert = options.cacert && inFolder(folder, options.cacert);
  const server = isOffline || run.dryRun ? undefined : serverOf(options.url ?? process.env.SMTP_URL, cacert, place);
  const recipients = listOf(options.to).map((address) => addressFiller(language.template(address), language));
  const sender = addressFiller(language.template(options.from), language);
  const [subject, text] = [options.subject, options.message].map((setting) => language.template(setting));
  return {
    kind: 'call',
    delivers: true,
    render: (item) => ({
      to: recipients.flatMap((fill) => fill(item)),
      from: sender(item)[0],
      subject: oneLine(subject.fill(item)),
      text: text.fill(item),
    }),
    async call(mail, { abort }) {
      // Our own socket, because closing the transport leaves a mail in flight.
      const socket = new Socket().setNoDelay();
      const transport = createTransport({
        ...server,
        socket,
        connectionTimeout: SILENCE_LIMIT,
        greetingTimeout: SILENCE_LIMIT,
        socketTimeout: SILENCE_LIMIT,
      });
      try {
        const { rejected } = await abort.race(transport.sendMail(mail));
        if (rejected?.length) throw new Failure('smtp', `the mail server refused ${rejected.join(', ')}.`);
        return undefined;
      } catch (error) {
        throw explain(error);
      } finally {
        transport.close();
        if (abort.reason) socket.destroy();
      }
    },
    preview: (mail) => mail,
  };
}

function explain(error: unknown): Failure {
  if (error instanceof Failure) return error;
  const status = (error as { responseCode?: number }).responseCode;
  if (codeOf(error) === 'EAUTH')
    return new Failure('smtp', 'the mail server refused the login. Check $SMTP_URL.', { fatal: true });
  const trouble = tlsTrouble(error);
  // No fault of the message, so a queue keeps it.
  if (trouble) return new Failure('tls', trouble, { outage: true });
  const isUnreachable = status === 421 || ['ECONNECTION', 'ESOCKET', 'ETIMEDOUT', 'EDNS'].includes(codeOf(error) ?? '');
  return new Failure('smtp', `the mail was not sent: ${causeOf(error)}`, {
    status,
    transient: isUnreachable || Number(status) < 500,
    outage: isUnreachable,
  });
}

function tlsTrouble(error: unknown): string | undefined {
  const { originalCode = '', command, responseCode = 0 } = error as Record<string, string | undefined>;
  if (originalCode === 'ERR_TLS_CERT_ALTNAME_INVALID')
    return `the mail server's certificate is for another host. Check the host in $SMTP_URL. ${causeOf(error)}`;
  if (isUntrusted(originalCode))
    return `cannot trust the mail server: ${causeOf(error)}. For a private authority, add "cacert: FILE" to the step.`;
  if (originalCode === 'ERR_SSL_WRONG_VERSION_NUMBER')
    return 'the mail server does not start with TLS on this port. For STARTTLS, use smtp:// in $SMTP_URL.';
  if (command === 'STARTTLS' && Number(responseCode) >= 500)
    return 'the mail server has no STARTTLS, and a password is not sent unencrypted. Use its smtps:// port.';
  return undefined;
}
