import { Socket } from 'node:net';
import { createTransport } from 'nodemailer';
import type { MailboxAddress } from 'nodemailer/lib/addressparser';
import { causeOf, codeOf, Failure, UsageError } from '../../core/errors.ts';
import { listOf } from '../../core/option-types.ts';
import type { CallStep, Site } from '../connector.ts';
import { addressFiller, oneLine } from './addresses.ts';
import type { MailOptions } from './index.ts';

interface Mail {
  to: MailboxAddress[];
  from: MailboxAddress;
  subject: string;
  text: string;
}

const SILENCE_LIMIT = 30_000;

export function mailStep(options: MailOptions, { language, run, place, isOffline }: Site): CallStep<Mail> {
  const url = options.url ?? process.env.SMTP_URL;
  if (!/^smtps?:\/\//.test(url ?? '') && !isOffline && !run.dryRun)
    throw new UsageError('mail.send needs a server. Set $SMTP_URL to smtp://user:password@host:587.', place);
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
        url,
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
  const isUnreachable = status === 421 || ['ECONNECTION', 'ESOCKET', 'ETIMEDOUT', 'EDNS'].includes(codeOf(error) ?? '');
  return new Failure('smtp', `the mail was not sent: ${causeOf(error)}`, {
    status,
    transient: isUnreachable || Number(status) < 500,
    outage: isUnreachable,
  });
}
