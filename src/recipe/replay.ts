import type { Item } from '../engine/item.ts';
import { parse, stringify } from '../json/values.ts';
import type { Frame } from '../policy/call.ts';
import { isVolatile } from '../steps/volatile.ts';
import type { Compiled } from './compile.ts';
import { fillInputs } from './step-options.ts';

/** A step's work without its hooks. It calls `onFailure` if it goes on after a failure. */
export type BareTask = (item: Item, frame: Frame, onFailure?: () => void) => Promise<Item[]>;
type Output = Pick<Item, 'text' | 'result' | 'sent'> & { variable: unknown };

/** Beside its calls, a job's journal keeps the steps that would not do the same again: random values, and appending. */
export function withReplay(task: BareTask, { spec, step, options: { name }, environment }: Compiled): BareTask {
  const { journal } = environment.compilation.hooks;
  if (!journal || environment.isUnlogged) return task;
  const append = spec.own.get('append');
  const isUnrepeatable =
    step.kind === 'pure'
      ? [...spec.own.values()].some(isVolatile)
      : step.kind === 'sink' && append && fillInputs(append, environment).value === true;
  if (!isUnrepeatable) return task;
  const outputOf = ({ text, result, sent, scope }: Item): Output => ({
    text,
    result,
    sent,
    variable: name && scope[name],
  });
  return async (item, frame, onFailure) => {
    const kept = await journal.once(frame, false, async () =>
      stringify((await task(item, frame, onFailure)).map(outputOf)),
    );
    return (parse(kept ?? '[]') as Output[]).map(({ variable, ...output }) =>
      item.seeing(name ? { [name]: variable } : {}).with(output),
    );
  };
}
