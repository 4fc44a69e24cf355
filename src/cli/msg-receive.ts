import { execSink } from '../connectors/exec/index.ts';
import { settingOf } from '../core/options.ts';
import { batchOptions, policyOptions } from '../policy/options.ts';
import { messageReceive } from '../steps/message-receive.ts';
import { type CommandDefinition, stepSetting } from './command.ts';
import { execute, recipeOfFlags } from './execute.ts';
import { RUNNING_GROUPS } from './shared-options.ts';

const { key: _, ...flags } = messageReceive.options;

export const msgReceiveCommand: CommandDefinition = {
  name: 'msg receive',
  arguments: '[KEY...]',
  summary: 'Print the messages of a queue, or run a command for each.',
  description:
    'In a key, * matches one word and # any number. A message is acked only when it has been delivered, also through a pipe of pipeline commands.',
  groups: {
    Queue: flags,
    Handling: { ...execSink.options, ...batchOptions },
    Policies: policyOptions,
    ...RUNNING_GROUPS,
  },
  examples: [
    "msg receive 'sales.order.*' --limit 10 | jq .id",
    'msg receive --queue orders --drain | push https://crm.test/import --batch-size 100',
    "msg receive 'jobs.#' --exec ./handle.sh --concurrency 4",
    "msg receive 'sales.#' --tap",
    'msg declare ci deploy.42; ./deploy.sh; msg receive --queue ci --until \'state == "done"\' --deadline 10min',
  ],
  run(invocation) {
    const keys = invocation.words.length > 0 ? new Map([['key', settingOf(invocation.words, 'KEY')]]) : [];
    const steps = [stepSetting('message.receive', 'msg receive', keys, invocation.settings(flags))];
    const [command, batches] = [invocation.settings(execSink.options), invocation.settings(batchOptions)];
    if (command.size > 0) steps.push(stepSetting('push', 'msg receive', command, batches));
    else if (batches.size > 0) steps.push(stepSetting('batch', 'batch', batches));
    return execute(recipeOfFlags(steps, invocation.settings(policyOptions)), invocation);
  },
};
