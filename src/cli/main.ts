import { closeNote, openNote } from '../connectors/stdio/notes.ts';
import { Cancel } from '../core/cancel.ts';
import { toFailure, UsageError } from '../core/errors.ts';
import { limitOptions, limits } from '../core/limits.ts';
import { say, writeStderr } from '../core/stderr.ts';
import { parseCommandLine } from './parse.ts';
import { stopOptions } from './shared-options.ts';
import { watchForStop } from './signals.ts';

export async function main(words: string[]): Promise<void> {
  openNote();
  // Such as a throw in a user's module, outside its call.
  process.on('uncaughtException', (error) => exit(report(error)));
  exit(await run(words).catch(report));
}

async function run(words: string[]): Promise<number> {
  const parsed = parseCommandLine(words);
  if (typeof parsed === 'number') return parsed;
  const { definition, invocation } = parsed;
  Object.assign(limits, invocation.values(limitOptions));
  // A command without a grace period has nothing to finish.
  if (!Object.values(definition.groups).some((options) => 'grace' in options)) {
    const stop = new Cancel();
    const stopped = watchForStop(invocation.values(stopOptions), stop, new Cancel());
    stop.on(() => exit(stopped.status ?? 1));
  }
  return definition.run(invocation);
}

function report(error: unknown): number {
  say(toFailure(error).describe());
  if (process.env.PIPELINE_DEBUG) writeStderr(`${(error as Error).stack}\n`);
  return error instanceof UsageError ? 2 : 1;
}

/** All output has been awaited, so nothing is cut short. Idle sockets and timers need not be waited for. */
function exit(status: number): never {
  closeNote(status === 0 ? 'clean' : 'broken');
  process.exit(status);
}
