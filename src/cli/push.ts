import { settingOf } from '../core/options.ts';
import { batchOptions, policyOptions } from '../policy/options.ts';
import { push, SINKS } from '../steps/push.ts';
import { type CommandDefinition, stepSetting } from './command.ts';
import { execute, recipeOfFlags } from './execute.ts';
import { connectorGroups } from './flags.ts';
import { dryRunOption, RUNNING_GROUPS } from './shared-options.ts';

export const pushCommand: CommandDefinition = {
  name: 'push',
  arguments: '[TARGET]',
  summary: 'Deliver records from stdin to a file, a command, HTTP or RabbitMQ.',
  description:
    'A target is a file, - for stdout (the default), an http(s):// URL or an amqp(s):// URL. A file is replaced only when the run succeeds.',
  groups: {
    Target: { dryRun: dryRunOption },
    ...connectorGroups(SINKS),
    Batches: batchOptions,
    Policies: policyOptions,
    ...RUNNING_GROUPS,
  },
  examples: [
    'push orders.csv',
    "push 'out/${country}.ndjson.gz'",
    'push --format table',
    'push https://crm.test/import --batch-size 500 --throttle 100/1min --retry 3',
    "push --exec './notify.sh ${id}' --dead-letter failed.ndjson",
  ],
  run(invocation) {
    const policies = invocation.settings(policyOptions);
    const target = invocation.words.length > 0 ? new Map([['target', settingOf(invocation.words[0], 'push')]]) : [];
    const sink = stepSetting(
      'push',
      'push',
      target,
      invocation.settings({ ...push.options, ...batchOptions }),
      policies,
    );
    return execute(recipeOfFlags([stepSetting('pull', 'stdin'), sink], policies), invocation);
  },
};
