import { settingOf } from '../core/options.ts';
import { readOptions } from '../formats/options.ts';
import { policyOptions } from '../policy/options.ts';
import { endOptions, pull, SOURCES } from '../steps/pull.ts';
import { type CommandDefinition, stepSetting } from './command.ts';
import { execute, recipeOfFlags } from './execute.ts';
import { connectorGroups } from './flags.ts';
import { RUNNING_GROUPS } from './shared-options.ts';

export const pullCommand: CommandDefinition = {
  name: 'pull',
  arguments: '[SOURCE...]',
  summary: 'Read records from files, stdin, a command, HTTP or RabbitMQ.',
  description:
    'A source is a file, a glob, - for stdin (the default), an http(s):// URL or an amqp(s):// URL. Records go to stdout, one JSON value a line.',
  groups: {
    Source: endOptions,
    Formats: readOptions,
    ...connectorGroups(SOURCES, { ...endOptions, ...readOptions }),
    Policies: policyOptions,
    ...RUNNING_GROUPS,
  },
  examples: [
    "pull 'logs/*.ndjson.gz'",
    'pull customers.csv --numbers age,total',
    'pull https://api.test/orders --items data --paginate link --retry 3',
    "pull 'https://api.test/orders?since=${$cursor}' --state orders.state --cursor updated_at",
    'pull app.log --follow --format lines',
  ],
  run(invocation) {
    const policies = invocation.settings(policyOptions);
    const sources = invocation.words.length > 0 ? new Map([['source', settingOf(invocation.words, 'pull')]]) : [];
    const fallback = [...policies].filter(([name]) => name === 'fallback');
    return execute(
      recipeOfFlags([stepSetting('pull', 'pull', sources, invocation.settings(pull.options), fallback)], policies),
      invocation,
    );
  },
};
