import { Console } from 'node:console';
import { existsSync, statSync } from 'node:fs';
import { resolve } from 'node:path';
import { Writable } from 'node:stream';
import { pathToFileURL } from 'node:url';
import { Cancel } from '../../core/cancel.ts';
import { causeOf, Failure, UsageError } from '../../core/errors.ts';
import { writeStderr } from '../../core/stderr.ts';
import { type Json, parse, stringify } from '../../json/values.ts';
import type { Attempt } from '../../policy/call.ts';
import type { Performer } from '../connector.ts';

export type UserFunction = (input: unknown, context: object) => unknown;

// Stdout carries records and nothing else, so what user code logs goes to stderr.
globalThis.console = new Console(new Writable({ write: (chunk, _, done) => done(void writeStderr(chunk)) }));

// With nothing left to wait for, Node would exit with status 0 in the middle of the run.
const stuck = new Cancel();
process.on('beforeExit', () =>
  stuck.cancel(new Failure('stuck', 'its promise never settles. Make it resolve or reject.', { fatal: true })),
);

/** The default export of a user's module. An edited file loads anew. */
export async function loadFunction(path: string, place?: string): Promise<UserFunction> {
  if (!existsSync(path)) throw new UsageError(`cannot load ${path}: no such file.`, place);
  const loading = import(`${pathToFileURL(resolve(path))}?saved=${statSync(path).mtimeMs}`);
  const exports = await stuck.race(loading).catch((error) => {
    throw new UsageError(`cannot load ${path}: ${causeOf(error)}`, place);
  });
  if (typeof exports.default !== 'function')
    throw new UsageError(`${path} must have a function as its default export.`, place);
  return exports.default;
}

/** User code cannot be killed, so on an abort it gets the signal and we stop waiting. */
async function callFunction(
  action: UserFunction,
  input: unknown,
  extra: object,
  abort: Cancel,
): Promise<Json | undefined> {
  const context = Object.defineProperty({ ...extra }, 'signal', { get: () => abort.signal, enumerable: true });
  try {
    const result = action(input, context);
    return stringify(result instanceof Promise ? await abort.race(stuck.race(result)) : result);
  } catch (error) {
    throw abort.reason ?? stuck.reason ?? new Failure('throw', causeOf(error), { transient: true });
  }
}

const loaded = new Map<string, Promise<UserFunction>>();

/** A worker learns the file from the request. Elsewhere it was loaded with the recipe. */
export async function performModule(
  request: { file: string; record: Json },
  { abort }: Attempt,
  given?: UserFunction,
): Promise<Json | undefined> {
  if (!given && !loaded.has(request.file)) loaded.set(request.file, loadFunction(request.file));
  // Parsed for each attempt, because the module may change what it is given.
  return callFunction(given ?? ((await loaded.get(request.file)) as UserFunction), parse(request.record), {}, abort);
}

export function handlerPerformer(action: UserFunction): Performer<{ options: unknown; record: unknown }> {
  return (request, { abort }) => {
    const { options, record } = parse(stringify(request) ?? '') as typeof request;
    return callFunction(action, options, { record }, abort);
  };
}
