import { Failure } from '../core/errors.ts';
import { sortKey } from '../json/order.ts';
import { elementsOf, objectOf } from '../json/text.ts';
import { identity, type Json, keyOf, kindOf, parse } from '../json/values.ts';
import { literalOf } from '../json/workspace.ts';
import { folds } from './folds.ts';
import { Groups } from './groups.ts';

/** What the code of pure steps calls, under the name `$$library`. It is there on every thread. */
export const library = {
  folds,
  Groups,
  keyOf,
  identity,
  sortKey,
  literalOf,
  objectOf,

  /** An object of the members that are there, or nothing if none is. */
  objectIfAny: (members: [string, Json | undefined][]): Json | undefined =>
    members.some(([, value]) => value !== undefined) ? objectOf(members) : undefined,

  /** A missing list has no elements. */
  elements(json: Json | undefined): Json[] {
    if (json === undefined || json === 'null') return [];
    if (json[0] !== '[') throw new Failure('expression', `expected a list, but found ${kindOf(parse(json))}.`);
    return elementsOf(json);
  },
};
