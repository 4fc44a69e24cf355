import { requestOptions } from '../connectors/http/index.ts';
import { template } from '../core/option-types.ts';
import { defineStep } from './step.ts';

export const http = defineStep({
  summary: 'Make a request for each record. The answer is the result.',
  aliases: ['rest'],
  options: {
    url: template({
      main: true,
      required: true,
      argument: 'URL',
      help: 'Values are percent-encoded, unless one starts the URL.',
    }),
    ...requestOptions,
  },
  create: async (options, context) =>
    (await import('../connectors/http/step.ts')).httpStep(options.url, options, context),
});
