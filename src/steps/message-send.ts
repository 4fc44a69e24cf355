import { sendOptions, urlOption } from '../connectors/amqp/index.ts';
import { defineStep } from './step.ts';

export const messageSend = defineStep({
  summary: 'Publish a persistent message, and wait for the broker to confirm it.',
  options: { ...sendOptions, key: { ...sendOptions.key, main: true }, url: urlOption },
  create: async (options, context) =>
    (await import('../connectors/amqp/send.ts')).sendStep(options.url, options, context),
});
