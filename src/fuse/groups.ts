import type { Json } from '../json/values.ts';
import type { Fold } from './folds.ts';

type Key = string | number;

/** The totals of an aggregate as plain data. Groups are numbered in the order in which they first came. */
export interface Totals {
  keys: Key[];
  /** For each group, the values of the fields that it is grouped by, with a line feed between them. */
  labels: string[];
  /** One for each fold. */
  states: unknown[];
}

/** Gathers totals, over one block or over all of them. */
export class Groups {
  readonly totals: Totals;
  readonly numbers = new Map<Key, number>();

  constructor(private readonly folds: Fold<unknown>[]) {
    this.totals = { keys: [], labels: [], states: folds.map((fold) => fold.start()) };
  }

  /** Returns the new group's number. */
  open(key: Key, labels: string): number {
    const { folds, totals } = this;
    const group = totals.keys.push(key) - 1;
    totals.labels.push(labels);
    for (let index = 0; index < folds.length; index++) folds[index].open(totals.states[index]);
    this.numbers.set(key, group);
    return group;
  }

  /** Adds a later block's totals. Returns how many more characters are held. */
  merge({ keys, labels, states }: Totals): number {
    const { folds, totals } = this;
    let growth = folds.reduce((size, fold, index) => size + (fold.size?.(states[index]) ?? 0), 0);
    for (let later = 0; later < keys.length; later++) {
      let group = this.numbers.get(keys[later]);
      if (group === undefined) {
        group = this.open(keys[later], labels[later]);
        growth += labels[later].length * 2 + folds.length * 32 + 100;
      }
      for (let index = 0; index < folds.length; index++)
        folds[index].merge(totals.states[index], group, states[index], later);
    }
    return growth;
  }

  labelsOf(group: number): Json[] {
    return this.totals.labels[group].split('\n');
  }

  resultsOf(group: number): unknown[] {
    return this.folds.map((fold, index) => fold.result(this.totals.states[index], group));
  }
}
