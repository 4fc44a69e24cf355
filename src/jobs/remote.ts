import type { Performer } from '../connectors/connector.ts';
import type { Run } from '../engine/run.ts';
import type { Hooks } from '../recipe/environment.ts';
import type { Coordinator } from './coordinator.ts';

/** Sends the calls that name a node to workers. It connects only when the first is made. */
export function remoteHook(url: string | undefined, cacert: string | undefined, run: Run): Hooks['remote'] {
  let coordinator: Promise<Coordinator> | undefined;
  return <Request>(node: string, type: string): Performer<Request> =>
    async (request, attempt) => {
      coordinator ??= import('./coordinator.ts').then(({ Coordinator }) => new Coordinator(url, cacert, run));
      return (await coordinator).perform(node, type, request, attempt);
    };
}
