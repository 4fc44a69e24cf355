import { receiveOptions, urlOption } from '../connectors/amqp/index.ts';
import { duration, positive, size } from '../core/option-types.ts';
import { settingOf } from '../core/options.ts';
import { endOptions, stepFor } from './pull.ts';
import { defineStep } from './step.ts';

export const messageReceive = defineStep({
  summary: 'Read messages from a RabbitMQ queue. Each is acked when it has been delivered.',
  isSource: true,
  options: {
    ...receiveOptions,
    key: { ...receiveOptions.key, main: true },
    url: urlOption,
    until: endOptions.until,
    maxBatchItems: positive({ flag: false, help: 'Make each record a list of up to this many payloads.' }),
    maxBatchSize: size({ flag: false, help: 'Make each record a list of payloads of up to this size.' }),
    maxBatchWait: duration({
      flag: false,
      aliases: ['batchWait'],
      needs: ['maxBatchItems', 'maxBatchSize'],
      help: 'Close a list after this long. 1s by default.',
    }),
  },
  async create(options, context) {
    const { given, place } = context;
    const { QueueSource } = await import('../connectors/amqp/source.ts');
    const limits = { size: options.maxBatchItems, bytes: options.maxBatchSize, wait: given.get('maxBatchWait')?.value };
    return {
      kind: 'source',
      source: new QueueSource(options.url, options, context),
      following: [
        ...stepFor('until', options.until),
        ...stepFor('batch', limits.size || limits.bytes ? settingOf(limits, place) : undefined),
      ],
    };
  },
});
