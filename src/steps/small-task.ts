import type { CallStep } from '../connectors/connector.ts';
import type { Item } from '../engine/item.ts';

/** A call that needs nothing outside. It is still a call, so that a job's journal keeps its result. */
export function smallTask<Request>(
  render: (item: Item) => Request,
  call: CallStep<Request>['call'],
): CallStep<Request> {
  return { kind: 'call', small: true, render, call };
}
