/** Declared options as flags, for the parser, the help, the man pages and completion. */
import type { Option, Options } from '../core/options.ts';
import { kebabCase } from '../core/text.ts';
import type { CommandDefinition } from './command.ts';

export interface Flag {
  heading: string;
  name: string;
  flag: string;
  option: Option;
}

/** As help lists them. One flag may stand under several headings, with a meaning for each. */
export function flagsOf({ groups }: CommandDefinition): Flag[] {
  return Object.entries(groups).flatMap(([heading, options]) =>
    Object.entries(options).flatMap(([name, option]) => {
      const flag = flagOf(name, option);
      return flag ? { heading, name, flag, option } : [];
    }),
  );
}

export function distinctFlagsOf(definition: CommandDefinition): Flag[] {
  const flags = new Map<string, Flag>();
  for (const entry of flagsOf(definition)) if (!flags.has(entry.flag)) flags.set(entry.flag, entry);
  return [...flags.values()];
}

/** What stands for an option's value, and its help with the choices and the default. */
export function describeOption({ argument, choices, help, default: usual }: Option): {
  argument?: string;
  help: string;
} {
  const listsChoices = choices && argument && argument.length > 12;
  const sentences = [
    help,
    listsChoices && `One of: ${choices.join(' | ')}.`,
    usual !== undefined && `Default: ${usual}.`,
  ];
  return { argument: listsChoices ? 'CHOICE' : argument, help: sentences.filter(Boolean).join(' ') };
}

/** A heading for each connector, with the options that are not already `shown` under another. */
export function connectorGroups(
  connectors: { name: string; options: Options }[],
  shown: Options = {},
): Record<string, Options> {
  const groups = connectors.map(({ name, options }) => [
    `For ${name}`,
    Object.fromEntries(Object.entries(options).filter(([option]) => !(option in shown))),
  ]);
  return Object.fromEntries(groups.reverse());
}

function flagOf(name: string, option: Option): string | undefined {
  return option.flag === false ? undefined : `--${option.flag ?? kebabCase(name)}`;
}
