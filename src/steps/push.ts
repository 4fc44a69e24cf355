import { amqpSink } from '../connectors/amqp/index.ts';
import type { SinkConnector } from '../connectors/connector.ts';
import { execSink } from '../connectors/exec/index.ts';
import { fileSink } from '../connectors/file/index.ts';
import { httpSink } from '../connectors/http/index.ts';
import { UsageError } from '../core/errors.ts';
import { template } from '../core/option-types.ts';
import { chooseConnector, optionsOfAll } from './choose-connector.ts';
import { defineStep } from './step.ts';

export const SINKS = [execSink, httpSink, amqpSink, fileSink] as SinkConnector[];

export const push = defineStep({
  summary: 'Deliver records to a file, stdout, a command, HTTP or RabbitMQ.',
  options: {
    target: template({
      main: true,
      flag: false,
      aliases: ['url', 'file', 'to'],
      help: 'A file, a URL, or - for stdout. Values in a file name split the records.',
    }),
    ...optionsOfAll(SINKS.toReversed()),
  },
  create(given, context) {
    const { place, language, isCheck } = context;
    const named = given.target?.value === null ? undefined : given.target;
    if (named && context.given.has('exec')) throw new UsageError('give a target or exec, not both.', place);
    const target = named ?? { value: '-', place };
    const { connector, options } = chooseConnector(SINKS, [target], ['target'], context);
    const { isWhole, holes } = language.template(target);
    if (connector === SINKS.at(-1) && isWhole && !isCheck && !language.isConstant(holes[0])) {
      throw new UsageError(
        'this could be a file or a URL. Start a file with ./ or give a URL its method.',
        target.place,
      );
    }
    return connector.open(target, options, context);
  },
});
