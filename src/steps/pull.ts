import { amqpSource } from '../connectors/amqp/index.ts';
import type { SourceConnector } from '../connectors/connector.ts';
import { execSource } from '../connectors/exec/index.ts';
import { fileSource } from '../connectors/file/index.ts';
import { httpSource } from '../connectors/http/index.ts';
import { UsageError } from '../core/errors.ts';
import { count, expression, listOf, templates } from '../core/option-types.ts';
import type { Setting } from '../core/options.ts';
import { mappingAt } from '../core/options.ts';
import { chooseConnector, optionsOfAll } from './choose-connector.ts';
import { defineStep } from './step.ts';

export const SOURCES = [execSource, httpSource, amqpSource, fileSource] as SourceConnector[];

export const endOptions = {
  limit: count({ help: 'End after this many records.' }),
  until: expression({ help: 'End after the first record for which this is true.' }),
};

/** A step that an option stands for. */
export function stepFor(type: string, setting: Setting | undefined): Setting[] {
  return setting ? [mappingAt(setting.place, [[type, setting]])] : [];
}

export const pull = defineStep({
  summary: 'Read records from files, stdin, a command, HTTP or RabbitMQ.',
  isSource: true,
  options: {
    source: templates({
      main: true,
      flag: false,
      aliases: ['url', 'file', 'from'],
      help: 'Files, globs, URLs, or - for stdin.',
    }),
    ...optionsOfAll(SOURCES.toReversed()),
    ...endOptions,
  },
  async create({ source }, context) {
    const { given, place } = context;
    if (source && source.value !== null && given.has('exec'))
      throw new UsageError('give a source or exec, not both.', place);
    const targets = source && source.value !== null ? listOf(source) : [{ value: '-', place }];
    const { connector, options } = chooseConnector(SOURCES, targets, ['source', 'limit', 'until'], context);
    const limit = 'limit' in connector.options ? undefined : given.get('limit');
    return {
      kind: 'source',
      source: await connector.open(targets, options, context),
      following: [...stepFor('limit', limit), ...stepFor('until', given.get('until'))],
    };
  },
});
