import { Cancel } from '../core/cancel.ts';
import { toFailure } from '../core/errors.ts';
import { say } from '../core/stderr.ts';
import type { Item } from '../engine/item.ts';
import { within } from '../policy/call.ts';
import type { Flow, Task } from '../steps/step.ts';
import type { Compiled } from './compile.ts';
import { type BareTask, withReplay } from './replay.ts';

/** Adds `pre`, `post` and `finalize`. They leave the record as it is, and only their variables are kept. */
export async function withHooks(bare: BareTask, compiled: Compiled): Promise<Task> {
  const { options, compile, environment, pre } = compiled;
  const task = withReplay(bare, compiled);
  if (!pre && !options.post && !options.finalize) return task;
  const { journal } = environment.compilation.hooks;
  if (options.name !== undefined) environment.names.declare(options.name);
  const post = options.post && (await compile(options.post));
  const finalize = options.finalize && (await compile(options.finalize));

  return async (item, outer) => {
    // Once a failed step has been finalized, a resumed job must set it up again.
    const round = journal?.round(outer.path) ?? 0;
    const hook = async (flow: Flow | undefined, name: string, record: Item, frame = outer): Promise<Item> => {
      const [output] = (await flow?.run(record, within(frame, round > 0 ? `${name}~${round}` : name))) ?? [];
      return output ? record.with({ scope: output.scope }) : record;
    };
    let prepared = item;
    const outputs: Item[] = [];
    try {
      prepared = await hook(pre, 'pre', item);
      let afterwards = post;
      const results = await task(prepared, outer, () => {
        afterwards = undefined;
      });
      for (const [index, output] of results.entries())
        outputs.push(await hook(afterwards, index > 0 ? `post#${index}` : 'post', output));
    } catch (error) {
      if (!finalize) throw error;
      // Cleaning up must still run when everything else has been told to stop.
      const cleanUp = new Cancel();
      await hook(finalize, 'finalize', prepared, { ...outer, abort: cleanUp, halt: cleanUp }).catch((second) =>
        say(`finalize failed too: ${toFailure(second).describe()}`),
      );
      await journal?.endRound(outer.path);
      throw error;
    }
    await hook(finalize, 'finalize', outputs[0] ?? prepared, { ...outer, halt: outer.abort });
    return outputs;
  };
}
