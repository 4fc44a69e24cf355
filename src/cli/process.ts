import { UsageError } from '../core/errors.ts';
import { mainOptionOf, type Options, type Setting, settingOf } from '../core/options.ts';
import { formatOfName, readOptions } from '../formats/options.ts';
import { batchOptions, policyOptions } from '../policy/options.ts';
import { placementOptions } from '../recipe/spec.ts';
import { PROCESS_STEPS } from '../steps/index.ts';
import { addSetting, type CommandDefinition, stepSetting } from './command.ts';
import { execute, recipeOfFlags } from './execute.ts';
import { RUNNING_GROUPS } from './shared-options.ts';

const CALLS = ['http', 'exec', 'module'];
const stepFlags: Options = {};
/** Flags that add to a step, with the steps that take each. */
const modifiers: Options = { as: placementOptions.as, when: placementOptions.when, ...batchOptions };
const owners = new Map(
  Object.keys(modifiers).map((name) => [name, name in batchOptions ? [...CALLS] : Object.keys(PROCESS_STEPS)]),
);

for (const [type, { summary, options }] of Object.entries(PROCESS_STEPS)) {
  for (const [name, option] of Object.entries(options)) {
    if (option.main) stepFlags[type] = { ...option, required: undefined, aliases: undefined, help: summary };
    if (option.main || name in readOptions) continue;
    owners.set(name, [...(owners.get(name) ?? []), type]);
    modifiers[name] = { ...option, help: `With --${owners.get(name)?.join(' or --')}: ${option.help}` };
  }
}

interface FlagStep {
  type: string;
  place: string;
  settings: Map<string, Setting>;
}

export const processCommand: CommandDefinition = {
  name: 'process',
  arguments: '[FILE...]',
  summary: 'Filter, reshape, join and total records, or make a call for each.',
  description:
    'It reads stdin, or the files. Steps repeat freely and run in the order written. An expression is JavaScript in which a bare name is a field. ' +
    'Input flags right after a --lookup are about its file.',
  groups: {
    Steps: stepFlags,
    'Step options': modifiers,
    Input: readOptions,
    Policies: policyOptions,
    ...RUNNING_GROUPS,
  },
  examples: [
    `process --filter 'total > 100' --set 'vip=customer.tier == "gold"' orders.ndjson`,
    "process --aggregate '{n: count(), ms: mean(latency)}' --group-by path --sort n --desc --limit 10",
    'process --lookup customers.csv --on customer_id=id --as customer',
    "process --http 'https://api.test/users/${user_id}' --as user --concurrency 10 --cache 15min",
  ],
  run(invocation) {
    const steps: FlagStep[] = [];
    const input = new Map<string, Setting>();
    const early: [string, Setting][] = [];
    const attach = (step: FlagStep, name: string, setting: Setting): void =>
      addSetting(step.settings, name, modifiers[name] ?? readOptions[name as 'format'], setting);
    for (const [name, setting] of invocation.flags) {
      const current = steps.at(-1);
      if (name in stepFlags) {
        const main = mainOptionOf(PROCESS_STEPS[name].options) ?? '';
        steps.push({ type: name, place: setting.place, settings: new Map([[main, setting]]) });
      } else if (name in readOptions) {
        const isForLookup =
          current?.type === 'lookup' &&
          !(name === 'format' && formatOfName(String(current.settings.get('file')?.value)));
        (isForLookup ? current.settings : input).set(name, setting);
      } else if (name in modifiers) {
        const owner = steps.findLast(({ type }) => owners.get(name)?.includes(type));
        if (owner) attach(owner, name, setting);
        else early.push([name, setting]);
      }
    }
    // A flag that stands before its step belongs to the first that takes it.
    for (const [name, setting] of early) {
      const owner = steps.find(({ type }) => owners.get(name)?.includes(type));
      if (!owner)
        throw new UsageError(
          `it needs a step to belong to, such as --${owners.get(name)?.slice(-3).join(' or --')}.`,
          setting.place,
        );
      attach(owner, name, setting);
    }
    const policies = invocation.settings(policyOptions);
    // Without a call, the last step that has a result is the one that fallback and wrap are about.
    const last = steps.some(({ type }) => CALLS.includes(type))
      ? undefined
      : steps.findLast(({ type }) => ['map', 'set', 'validate', 'lookup'].includes(type));
    for (const [name, setting] of policies)
      if (name === 'fallback' || (name === 'onError' && setting.value === 'wrap')) last?.settings.set(name, setting);
    if (invocation.words.length > 0) input.set('source', settingOf(invocation.words, 'process'));
    const source = stepSetting('pull', invocation.words.length > 0 ? 'read' : 'stdin', input);
    return execute(
      recipeOfFlags(
        [source, ...steps.map(({ type, place, settings }) => stepSetting(type, place, settings))],
        policies,
      ),
      invocation,
    );
  },
};
