import { isUtf8 } from 'node:buffer';
import { Failure } from '../../core/errors.ts';
import type { Setting } from '../../core/options.ts';
import { writeStderr } from '../../core/stderr.ts';
import { linesOfList } from '../../engine/batching.ts';
import type { Item } from '../../engine/item.ts';
import type { CallStep, Performer, Site } from '../connector.ts';
import { gather } from '../gather.ts';
import { type ResultKind, resultOf } from '../result.ts';
import { runCommand } from './child.ts';
import { type Command, compileCommand } from './command.ts';

export interface ExecRequest extends Command {
  stdin: string;
  /** With `none`, its output goes to stderr. */
  result: ResultKind | 'none';
}

export function execStep(
  setting: Setting,
  options: { result?: ExecRequest['result']; shell?: string },
  site: Site,
): CallStep<ExecRequest> {
  const command = compileCommand(setting, site, options.shell);
  const { batched } = site;
  const render = (item: Item): ExecRequest => {
    // One list on one line is then one record, not a batch's worth.
    const inBatch = item.text.startsWith('[[') && item.members?.length === 1 ? 'ndjson' : 'records';
    const stdin = batched ? linesOfList(item) : `${item.text}\n`;
    return { ...command(item), stdin, result: options.result ?? (batched ? inBatch : 'auto') };
  };
  return {
    kind: 'call',
    render,
    call: site.locate('exec', performExec),
    delivers: options.result === 'none',
    preview: ({ argv, env, stdin }) => ({ command: argv, values: env, stdin }),
  };
}

export const performExec: Performer<ExecRequest> = async (request, { abort }) => {
  const chunks = runCommand(request, request.stdin, abort);
  if (request.result === 'none') {
    for await (const chunk of chunks) writeStderr(chunk);
    return undefined;
  }
  const output = await gather(chunks, "the command's output");
  if (!isUtf8(output))
    throw new Failure('encoding', "the command's output is not UTF-8. Pipe it through iconv or base64.");
  return resultOf(output.toString(), request.result);
};
