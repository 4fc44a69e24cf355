import { createTransport } from 'nodemailer';
import { causeOf, codeOf, Failure, UsageError } from '../../core/errors.ts';
import { listOf } from '../../core/option-types.ts';
import type { Item } from '../../engine/item.ts';
import type { Language } from '../../expr/language.ts';
import type { Template } from '../../expr/template.ts';
import { textOfValue } from '../../json/values.ts';
import type { CallStep, Site } from '../connector.ts';
import type { MailOptions } from './index.ts';

interface Mail {
  to: string[];
  from: string;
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
      subject: subject.fill(item).replace(/[\x00-\x1f\x7f]+/g, ' '),
      text: text.fill(item),
    }),
    async call(mail, { abort }) {
      const transport = createTransport({
        url,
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
      }
    },
    preview: (mail) => mail,
  };
}

/** A value from a record is one address, or a part of one. It cannot add a recipient or a header. */
function addressFiller(template: Template, language: Language): (item: Item) => string[] {
  const trusted = template.holes.map((hole) => language.isConstant(hole));
  const check = (value: unknown, index: number): string => {
    const text = textOfValue(value);
    const isOneAddress = template.isWhole
      ? /^(?:[^,;:<>@"\x00-\x1f]*<[^\s,;:<>]+>|[^\s,;:<>]+)$/.test(text)
      : !/[,;:<>"\x00-\x1f]|@.*[@\s]|\s.*@/.test(text);
    if (trusted[index] || isOneAddress) return text;
    throw new Failure('template', `\${${template.holes[index].source}} is not one mail address.`);
  };
  return (item) =>
    template.isWhole ? [template.value(item)].flat().map((value) => check(value, 0)) : [template.fill(item, check)];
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
