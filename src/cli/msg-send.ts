import { sendOptions, urlOption } from '../connectors/amqp/index.ts';
import { envelope, isJsonType } from '../connectors/amqp/payload.ts';
import { StdinSource } from '../connectors/stdio/stdin-source.ts';
import { UsageError } from '../core/errors.ts';
import { settingOf } from '../core/options.ts';
import { sourceOf } from '../engine/fixed-source.ts';
import { blankItem } from '../engine/item.ts';
import { readOptions } from '../formats/options.ts';
import { recordsOfLines } from '../formats/text-lines.ts';
import { toJson } from '../json/text.ts';
import type { Json } from '../json/values.ts';
import { policyOptions } from '../policy/options.ts';
import { defineStep } from '../steps/step.ts';
import { type CommandDefinition, stepSetting } from './command.ts';
import { execute, recipeOfFlags } from './execute.ts';
import { dryRunOption, RUNNING_GROUPS } from './shared-options.ts';

const { key: _, ...flags } = { url: urlOption, ...sendOptions };
const inputFlags = { encoding: readOptions.encoding };

export const msgSendCommand: CommandDefinition = {
  name: 'msg send',
  arguments: '[KEY] [PAYLOAD]',
  summary: 'Publish one message, or one for each line of stdin.',
  description:
    'Messages are persistent and confirmed, and one that no queue takes is an error. KEY may be a template. Text that is not JSON travels in an envelope.',
  groups: { Message: { ...flags, ...inputFlags, dryRun: dryRunOption }, Policies: policyOptions, ...RUNNING_GROUPS },
  examples: [
    `msg send sales.order.created '{"id":7}'`,
    "pull orders.csv | msg send 'sales.order.${region}'",
    'msg send jobs.resize --queue resize < jobs.ndjson',
  ],
  run(invocation) {
    const [key, payload] = invocation.words;
    const { raw, contentType, meta, queue } = invocation.values(flags);
    const reading = invocation.values(inputFlags);
    if (key === undefined && !meta && !queue) throw new UsageError('give a key, as in: msg send sales.order.created');
    if (payload === undefined && /^[[{]/.test(key ?? '') && toJson(key))
      throw new UsageError('the key comes before the payload, as in: msg send sales.order.created \'{"id":7}\'');
    const recordOf = (text: string): Json => {
      const json = isJsonType(contentType) || meta ? toJson(text) : undefined;
      if (json !== undefined && !(raw && json[0] === '"')) return json;
      return raw || !isJsonType(contentType) ? JSON.stringify(text) : envelope('string', JSON.stringify(text));
    };
    const payloads = defineStep({
      summary: 'The payloads of the command line.',
      isSource: true,
      options: {},
      create(_, { run }) {
        return {
          kind: 'source',
          following: [],
          source:
            payload === undefined
              ? new StdinSource(reading, run, meta ? undefined : (block) => recordsOfLines(block, recordOf, run.scope))
              : sourceOf([blankItem(run.scope, recordOf(payload))]),
        };
      },
    });
    const send = stepSetting(
      'message.send',
      'msg send',
      key === undefined ? [] : [['key', settingOf(key, 'KEY')]],
      invocation.settings(flags),
    );
    return execute(
      recipeOfFlags([stepSetting('payloads', 'stdin'), send], invocation.settings(policyOptions), { payloads }),
      invocation,
    );
  },
};
