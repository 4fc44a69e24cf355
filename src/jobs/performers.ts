import { existsSync } from 'node:fs';
import type { Performer } from '../connectors/connector.ts';
import type { ExecRequest } from '../connectors/exec/step.ts';
import { UsageError } from '../core/errors.ts';
import { didYouMean } from '../core/nearest.ts';
import { performSleep } from '../steps/sleep.ts';

const BUILT_IN: Record<string, () => Promise<Performer<never>>> = {
  async exec() {
    const { performExec } = await import('../connectors/exec/step.ts');
    // The recipe's folder is there on a shared file system. Elsewhere the worker's own has to do.
    return (request: ExecRequest, attempt) =>
      performExec(existsSync(request.cwd) ? request : { ...request, cwd: '.' }, attempt);
  },
  http: async () => (await import('../connectors/http/step.ts')).performHttp,
  module: async () => (await import('../connectors/module/load.ts')).performModule,
  sleep: async () => performSleep,
};
const ALIASES: Record<string, string> = { bash: 'exec', rest: 'http' };

/** What a worker may run. `handlers` are `NAME=FILE`. */
export async function loadPerformers(allowed: string[], handlers: string[]): Promise<Map<string, Performer<never>>> {
  const performers = new Map<string, Performer<never>>();
  for (const type of allowed.map((name) => ALIASES[name] ?? name)) {
    const known = Object.keys(BUILT_IN);
    if (!known.includes(type))
      throw new UsageError(`"${type}" is not one of ${known.join(', ')}.${didYouMean(type, known)}`, '--allow');
    performers.set(type, await BUILT_IN[type]());
  }
  for (const handler of handlers) {
    const [, name, file] = /^([^=]+)=(.+)$/.exec(handler) ?? [];
    if (!name) throw new UsageError(`"${handler}" is not NAME=FILE.`, '--handler');
    const { handlerPerformer, loadFunction } = await import('../connectors/module/load.ts');
    performers.set(name, handlerPerformer(await loadFunction(file, '--handler')));
  }
  if (performers.size === 0)
    throw new UsageError('say what this worker may run, as in --allow exec,http or --handler resize=./resize.js.');
  return performers;
}
