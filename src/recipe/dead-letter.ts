import { Cancel } from '../core/cancel.ts';
import { Failure, toFailure } from '../core/errors.ts';
import { mappingAt, type Setting, settingOf } from '../core/options.ts';
import { blankItem } from '../engine/item.ts';
import type { Json } from '../json/values.ts';
import { compileFlow } from './compile.ts';
import type { Environment } from './environment.ts';
import { fillInputs } from './step-options.ts';

/** Sends letters with a `push` step of its own. The target may also be a mapping of push's options. */
export async function deadLetterSender(
  target: Setting,
  environment: Environment,
): Promise<(letter: Json) => Promise<void>> {
  const { run } = environment.compilation;
  const { place } = target;
  const options = target.entries ?? new Map([['target', target]]);
  const isFile = namesFile(options.get('target') ?? options.get('url'), environment);
  const fixed = { type: 'push', label: 'dead-letter', ...(isFile && { append: true, sync: true, format: 'ndjson' }) };
  const inherited = [...environment.defaults].filter(
    ([name]) => /^(?:retry|delay|backoff|maxDelay|timeout)$/.test(name) && !isFile,
  );
  const flow = await compileFlow(mappingAt(place, settingOf(fixed, place).entries ?? [], options), {
    ...environment,
    defaults: new Map(inherited),
    isJob: false,
    isUnlogged: true,
  });
  const abort = new Cancel();
  abort.follow(run.abort);
  return async (letter) => {
    try {
      await flow.run(blankItem(environment.names.constants, letter), { abort, halt: abort, path: '' });
    } catch (error) {
      const { code, message } = toFailure(error);
      throw code === 'cancelled'
        ? error
        : new Failure(code, `a failed record could not be dead-lettered: ${message}`, { fatal: true });
    }
  };
}

/** An input may be what starts the URL. */
function namesFile(target: Setting | undefined, environment: Environment): boolean {
  if (!target) return false;
  const hole = environment.compilation.hooks.standInInputs ? undefined : /^\$\{[^}]*\}/.exec(String(target.value))?.[0];
  const start = hole ? fillInputs({ ...target, value: hole }, environment) : target;
  return !/^(?:https?|amqps?):/i.test(String(start.value));
}
