import type { Json } from '../json/values.ts';
import type { Fold } from './folds.ts';

export interface Group {
  /** The values of the fields that it is grouped by. */
  labels: (Json | undefined)[];
  states: unknown[];
}

/** The totals of an aggregate, over one block or over all of them. */
export type Groups = Map<string | number, Group>;

export function newGroup(folds: Fold<unknown>[], labels: Group['labels']): Group {
  return { labels, states: folds.map((fold) => fold.start()) };
}

/** Adds a later block's totals. `onGrowth` hears how many characters each addition holds. */
export function mergeGroups(
  groups: Groups,
  later: Groups,
  folds: Fold<unknown>[],
  onGrowth: (size: number) => void,
): void {
  for (const [key, group] of later) {
    const known = groups.get(key);
    if (!known) {
      groups.set(key, group);
      onGrowth(group.labels.join().length * 2 + folds.length * 64);
    }
    folds.forEach((fold, index) => {
      if (fold.size) onGrowth(fold.size(group.states[index]));
      if (known) fold.merge(known.states[index], group.states[index]);
    });
  }
}
