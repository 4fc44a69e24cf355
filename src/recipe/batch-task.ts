import { Failure, toFailure, UsageError } from '../core/errors.ts';
import { counted } from '../core/text.ts';
import { listOfItems } from '../engine/batching.ts';
import { borrowed } from '../engine/claim.ts';
import type { Item } from '../engine/item.ts';
import { elementsOf } from '../json/text.ts';
import type { Json } from '../json/values.ts';
import type { Frame } from '../policy/call.ts';
import type { Task } from '../steps/step.ts';
import type { Compiled } from './compile.ts';
import { withHooks } from './hooks.ts';
import { deliversRecords, isWorthSplitting, partsOf } from './task.ts';

/** Runs `task` for each member in turn. A member that its queue takes back does not hold up the others. */
async function forEachMember(
  members: Item[],
  { environment }: Compiled,
  task: (member: Item, index: number) => Promise<Item[]>,
): Promise<Item[]> {
  const outputs: Item[] = [];
  for (const [index, member] of members.entries()) {
    try {
      for (const output of await task(member, index)) outputs.push(output);
    } catch (error) {
      member.claim.share();
      if (!environment.compilation.run.giveBack(member, toFailure(error))) throw error;
    }
  }
  return outputs;
}

/** Tries the halves of a failed list in turn, and so finds a few bad records among hundreds in a few dozen calls. */
async function inHalves(list: Item, task: (half: Item) => Promise<Item[]>): Promise<Item[]> {
  const { members = [], scope } = list;
  const middle = Math.ceil(members.length / 2);
  const listOf = (half: Item[]): Item => listOfItems(half, scope, borrowed(half.map(({ claim }) => claim)));
  return (await task(listOf(members.slice(0, middle)))).concat(await task(listOf(members.slice(middle))));
}

/** For a step after `batch`: when it fails on a list, it gets smaller ones, down to lists of one. */
export function splittingLists(task: Task, compiled: Compiled): Task {
  const attempt = (list: Item, frame: Frame, isPart: boolean): Promise<Item[]> =>
    task(list, frame).catch((error) => {
      if (isWorthSplitting(list, toFailure(error), compiled))
        return inHalves(list, (half) => attempt(half, frame, true));
      if (!isPart) throw error;
      return forEachMember(list.members ?? [], compiled, () => Promise.reject(error));
    });
  return (item, frame) => (item.members ? attempt(item, frame, false) : task(item, frame));
}

/** The task of a step with `batchSize`. It gets a list of records, and gives records. */
export async function batchTaskOf(compiled: Compiled): Promise<Task> {
  const { options, environment, spec } = compiled;
  if (options.lazy) throw new UsageError('a lazy step runs for one record, so it cannot take batches.', spec.place);
  const { produce, conclude, applies, otherwise } = await partsOf(compiled);
  const { scope } = environment.compilation.run;
  const byPosition = (options.as ?? options.name) !== undefined || deliversRecords(compiled);

  const resultsOf = async (list: Item, frame: Frame): Promise<Json[] | undefined> => {
    const product = await produce(list, frame);
    const result = Array.isArray(product) ? product[0]?.result : product;
    const results = result === undefined ? undefined : result[0] === '[' ? elementsOf(result) : [result];
    const size = list.members?.length ?? 0;
    if (!results || !byPosition || results.length === size) return results;
    throw new Failure(
      'batch',
      `a batch of ${counted(size, 'record')} gave ${counted(results.length, 'result')}, which cannot be matched by position.`,
    );
  };

  const run: Task = async (list, frame) => {
    const { members = [] } = list;
    let results: Json[] | undefined;
    try {
      results = await resultsOf(list, frame);
    } catch (error) {
      const failure = toFailure(error);
      if (isWorthSplitting(list, failure, compiled)) return inHalves(list, (half) => run(half, frame));
      return forEachMember(members, compiled, (member) => conclude(member, frame, () => Promise.reject(failure)));
    }
    if (!results && deliversRecords(compiled)) return members.map((member) => member.with({ sent: true }));
    // Without a position, a result may come from any member, and so holds the claims of all.
    const owners =
      results && !byPosition
        ? results.map((_, index) => members[Math.min(index, members.length - 1)].with({ claim: list.claim }))
        : members;
    return forEachMember(owners, compiled, (owner, index) => conclude(owner, frame, async () => results?.[index]));
  };

  const conditional: Task = async (list, frame) => {
    const chosen: Item[] = [];
    const passed = await forEachMember(list.members ?? [], compiled, async (member) => {
      if (!applies?.(member)) return otherwise(member, frame);
      chosen.push(member);
      return [];
    });
    const outputs = chosen.length > 0 ? await run(listOfItems(chosen, scope, list.claim), frame) : [];
    const members = list.members ?? [];
    const positions = new Map(members.map(({ origin, line }, index) => [`${origin.name}:${line}`, index]));
    const positionOf = ({ origin, line }: Item): number => positions.get(`${origin.name}:${line}`) ?? 0;
    return [...passed, ...outputs].sort((a, b) => positionOf(a) - positionOf(b));
  };

  const task = await withHooks(applies ? conditional : run, compiled);
  if (options.name !== undefined) environment.names.declare(options.name);
  return task;
}
