import { template, templates, text } from '../../core/option-types.ts';
import type { Values } from '../../core/options.ts';
import { cacertOption } from '../authorities.ts';

export const mailOptions = {
  to: templates({ main: true, required: true, help: 'An address, or a list of them.' }),
  from: template({ required: true, help: 'The sender.' }),
  subject: template({ default: '', help: 'The subject.' }),
  message: template({ default: '${$}', aliases: ['text', 'body'], help: 'The plain text of the mail.' }),
  url: text({ argument: 'URL', help: 'The SMTP server, as smtp://user:password@host:587. By default $SMTP_URL.' }),
  cacert: cacertOption,
};
export type MailOptions = Values<typeof mailOptions>;
