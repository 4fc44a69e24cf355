/** Running a step's own work on one record, whatever its kind. */
import type { CallStep, SinkStep } from '../connectors/connector.ts';
import { codeOf } from '../core/errors.ts';
import { batchOf } from '../engine/batch.ts';
import type { Item } from '../engine/item.ts';
import { withLazyVariables } from '../expr/runtime.ts';
import { Fusion } from '../fuse/fusion.ts';
import type { PureStep } from '../fuse/row-code.ts';
import { type Json, keyOf, stringify } from '../json/values.ts';
import { type Attempt, attemptOf, type Frame } from '../policy/call.ts';
import { compilePriority } from '../policy/priority.ts';
import type { ControlStep } from '../steps/step.ts';
import type { Compiled } from './compile.ts';

/** A result, no result, or the records that go on. */
export type Product = Json | undefined | Item[];
export type Producer = (item: Item, frame: Frame) => Promise<Product>;

export function producerOf(compiled: Compiled): Producer | Promise<Producer> {
  const { step } = compiled;
  if (step.kind === 'pure') return pureProducer(step, compiled);
  if (step.kind === 'sink') return sinkProducer(step, compiled);
  return step.kind === 'call' ? callProducer(step, compiled) : controlProducer(step as ControlStep, compiled);
}

/** Works out all that the policies need from the record, before any of them runs. */
function attemptMaker({
  options: { priority, orderBy, breakerBy },
  language,
}: Compiled): (item: Item, frame: Frame) => Attempt {
  const priorityOf = priority && compilePriority(priority, language);
  const [order, circuit] = [orderBy, breakerBy].map((setting) => setting && language.expression(setting));
  return (item, frame) => {
    const attempt = attemptOf(frame, item);
    if (priorityOf) attempt.priority = priorityOf(item);
    if (order) attempt.orderKey = keyOf(order.evaluate(item));
    if (circuit) attempt.breakerKey = keyOf(circuit.evaluate(item));
    return attempt;
  };
}

async function callProducer(step: CallStep, compiled: Compiled): Promise<Producer> {
  const call = (await compiled.guard(step.begins ?? 'at once'))(step.call);
  const attemptFor = attemptMaker(compiled);
  return (item, frame) => call(step.render(item), attemptFor(item, frame));
}

async function controlProducer({ run }: ControlStep, compiled: Compiled): Promise<Producer> {
  const policy = await compiled.guard('at once');
  const attemptFor = attemptMaker(compiled);
  const work = (attempt: Attempt): Promise<Item[]> => withLazyVariables(() => run(attempt.item, attempt));
  if (compiled.options.cache === undefined) {
    const guarded = policy((_: undefined, attempt) => work(attempt));
    return (item, frame) => guarded(undefined, attemptFor(item, frame));
  }
  // Only a result can be kept, so under a cache that is all that the inner steps give.
  const cached = policy(async (_: unknown, attempt) => (await work(attempt))[0]?.result);
  return (item, frame) => cached([item.text, stringify(item.scope)], attemptFor(item, frame));
}

function pureProducer(step: PureStep, { language, constants, options }: Compiled): Producer {
  const givesResult = !step.isLast && !step.resultless;
  const fusion = new Fusion(
    [
      {
        step,
        into: givesResult ? undefined : options.as,
        afterFailure: 'stop',
        sighting: (path) => language.sighting(path),
      },
    ],
    constants,
  );
  const hasPlace = (step.into ?? options.as ?? options.name) !== undefined;
  return async (item) => {
    try {
      const texts = fusion.runOne(item);
      return givesResult
        ? texts[0]
        : texts.map((text) => item.with({ text, result: step.resultless ? undefined : text }));
    } catch (error) {
      if (hasPlace && codeOf(error) === 'undefined') return undefined;
      throw error;
    }
  };
}

/** Records that wait at the same time share one write, and one sync. */
function sinkProducer({ sink }: SinkStep, { environment }: Compiled): Producer {
  const { run } = environment.compilation;
  run.onOpen(() => sink.open?.());
  run.onClose((ending) => sink.close(ending));
  let turn: Promise<unknown> = Promise.resolve();
  let open: { items: Item[]; written: ReturnType<typeof sink.write> } | undefined;
  return async (item) => {
    if (!open) {
      const items: Item[] = [];
      const written = turn.then(() => {
        open = undefined;
        return sink.write(batchOf(items), () => {});
      });
      open = { items, written };
      turn = written.catch(() => {});
    }
    const { items, written } = open;
    items.push(item);
    const rejection = (await written).find((rejected) => rejected.item === item);
    if (rejection) throw rejection.failure;
    return undefined;
  };
}
