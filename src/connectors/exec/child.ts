import { type ChildProcessWithoutNullStreams, spawn } from 'node:child_process';
import type { Cancel } from '../../core/cancel.ts';
import { causeOf, codeOf, Failure } from '../../core/errors.ts';
import { mask, redact, secretsIn } from '../../core/secrets.ts';
import { writeStderr } from '../../core/stderr.ts';
import { excerpt } from '../../core/text.ts';
import type { Command } from './command.ts';

/** How long a command gets between SIGTERM and SIGKILL. */
const TIME_TO_CLEAN_UP = 500;
/** A plain copy is much quicker to read than `process.env`. */
const ENVIRONMENT = { ...process.env };
const running = new Set<number>();

process.on('exit', () => {
  for (const group of running) signalGroup(group, 'SIGKILL');
});

function signalGroup(group: number, signal: NodeJS.Signals): void {
  try {
    process.kill(-group, signal);
  } catch {
    // It has ended.
  }
}

/** Runs a command and yields its stdout. Its stderr goes to ours. Whatever ends it early ends its whole process group. */
export async function* runCommand(command: Command, stdin: string, abort: Cancel): AsyncGenerator<Buffer> {
  const child = await start(command);
  const group = child.pid as number;
  running.add(group);
  let lastWords = '';
  child.stderr.setEncoding('utf8').on('data', (chunk: string) => {
    const text = mask(chunk, secretsIn(command.argv.join(' ')));
    writeStderr(text);
    lastWords = (lastWords + text).slice(-2000);
  });
  // A command need not read its input.
  child.stdin.on('error', () => {}).end(stdin);
  const exited = new Promise((resolve) => child.once('exit', resolve));
  const closed = new Promise((resolve) => child.once('close', resolve));
  const forget = abort.on((reason) => {
    signalGroup(group, 'SIGTERM');
    child.stdout.destroy(reason);
  });
  let hasEnded = false;
  try {
    // Closed before the signal, it would make the command complain of a broken pipe.
    yield* child.stdout.iterator({ destroyOnReturn: false });
    await abort.race(closed);
    hasEnded = true;
  } finally {
    forget();
    if (!hasEnded) {
      if (!abort.reason) signalGroup(group, 'SIGTERM');
      child.stdout.destroy();
      const timer = setTimeout(() => signalGroup(group, 'SIGKILL'), TIME_TO_CLEAN_UP);
      await exited;
      clearTimeout(timer);
      signalGroup(group, 'SIGKILL');
    }
    running.delete(group);
  }
  if (child.exitCode === 0) return;
  const how = child.signalCode ? `was killed by ${child.signalCode}` : `exited with status ${child.exitCode}`;
  const said = excerpt(redact(lastWords.trim().split('\n').at(-1) ?? ''), 200);
  throw new Failure('exit', `the command ${how}${said && `: ${said}`}`, {
    transient: true,
    status: child.exitCode ?? undefined,
  });
}

async function start({ argv: [file, ...words], env, cwd }: Command): Promise<ChildProcessWithoutNullStreams> {
  try {
    // Detached, so that Ctrl-C lets it finish and a timeout can reach its children.
    const child = spawn(file, words, { cwd, env: { ...ENVIRONMENT, ...env }, detached: true });
    if (child.pid === undefined) throw await new Promise((resolve) => child.once('error', resolve));
    return child;
  } catch (error) {
    const causes: Record<string, string> = {
      E2BIG: 'a value is too long for a command line. Read the record from stdin instead.',
      ERR_INVALID_ARG_VALUE:
        'a value holds a zero byte, which a command line cannot carry. Read the record from stdin instead.',
    };
    throw new Failure('spawn', `cannot run ${file}: ${causes[codeOf(error) ?? ''] ?? causeOf(error)}`);
  }
}
