import type { Setting } from '../../core/options.ts';
import { excerpt } from '../../core/text.ts';
import type { Outlet, Source } from '../../engine/contracts.ts';
import type { ReadOptions } from '../../formats/options.ts';
import { readRecords } from '../../formats/read.ts';
import type { Chunks } from '../../formats/whole-lines.ts';
import type { Attempt } from '../../policy/call.ts';
import type { Site } from '../connector.ts';
import { emitAll } from '../emit.ts';
import { gather } from '../gather.ts';
import { callAsSource, resumable } from '../resumable.ts';
import { asFallback, fallbackDocument, needsWholeAnswer } from '../source-fallback.ts';
import { runCommand } from './child.ts';
import { type Command, compileCommand } from './command.ts';

export async function openCommand(setting: Setting, options: ReadOptions, site: Site): Promise<Source> {
  const command = compileCommand(setting, site)(site.blank);
  const guard = await site.guard('at once');
  const origin = { name: `output of \`${excerpt([setting.value].flat().join(' '), 40)}\``, meta: {} };
  site.run.input.rereadable = false;

  const runWhole = async (request: Command, { abort }: Attempt): Promise<string> =>
    (await gather(runCommand(request, '', abort), "the command's output")).toString('latin1');

  const whole = (outlet: Outlet): Promise<[Chunks, ReadOptions]> =>
    callAsSource(guard(runWhole), command, site, outlet).then(
      (output) => [[Buffer.from(output, 'latin1')], options],
      (error) => {
        const document = fallbackDocument(error, site);
        return [[document], asFallback(options, document)];
      },
    );

  return {
    async read(outlet) {
      const [chunks, reading] = needsWholeAnswer(site)
        ? await whole(outlet)
        : [resumable(async ({ abort }) => runCommand(command, '', abort), guard, site, outlet), options];
      await emitAll(readRecords({ chunks, origin }, reading), outlet);
      return undefined;
    },
  };
}
