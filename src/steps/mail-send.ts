import { mailOptions } from '../connectors/mail/index.ts';
import { defineStep } from './step.ts';

export const mailSend = defineStep({
  summary: 'Send a mail through the SMTP server in $SMTP_URL.',
  options: mailOptions,
  create: async (options, context) => (await import('../connectors/mail/send.ts')).mailStep(options, context),
});
