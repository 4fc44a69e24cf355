import { resolve } from 'node:path';
import { UsageError } from '../../core/errors.ts';
import { placed, type Setting } from '../../core/options.ts';
import type { Item } from '../../engine/item.ts';
import { compileShell } from '../../expr/shell.ts';
import { textOfValue } from '../../json/values.ts';
import type { Site } from '../connector.ts';

export interface Command {
  argv: string[];
  /** Added to the environment. */
  env: Record<string, string>;
  cwd: string;
}

/** Text runs in a shell. A list runs without one, and a list inside it spreads. */
export function compileCommand(
  setting: Setting,
  { language, folder }: Site,
  shell = '/bin/sh',
): (item: Item) => Command {
  const cwd = resolve(folder);
  if (setting.items) {
    if (setting.items.length === 0) throw new UsageError('the command is empty.', setting.place);
    const words = setting.items.map((word) => language.template(word));
    return (item) => ({ argv: words.flatMap((word) => word.value(item)).map(textOfValue), env: {}, cwd });
  }
  const template = language.template(setting);
  const { script, variables } = placed(setting.place, () => compileShell(template));
  return (item) => ({ argv: [shell, '-c', script], env: variables(item), cwd });
}
