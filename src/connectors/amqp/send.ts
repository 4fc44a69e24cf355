import { Failure, UsageError } from '../../core/errors.ts';
import { inFolder } from '../../core/files.ts';
import type { CallStep, Site } from '../connector.ts';
import { Broker } from './broker.ts';
import type { SendOptions } from './index.ts';
import { compileMessage } from './message.ts';
import { type Publication, Publisher } from './publisher.ts';
import { bindQueue, DEFAULT_EXCHANGE, declareQueue, ensureExchange } from './topology.ts';

/** Confirms come back in their own time, and publishing keeps its order, so many can be in flight. */
const IN_FLIGHT = 2000;

export function sendStep(url: string | undefined, options: SendOptions, site: Site): CallStep<Publication | undefined> {
  const { run, language } = site;
  const { queue, allowUnrouted } = options;
  if (!options.key && !queue && !options.meta) throw new UsageError('a message needs a key or a queue.', site.place);
  const exchange = options.key || options.meta ? (options.exchange ?? DEFAULT_EXCHANGE) : '';
  const key = options.key && language.template(options.key);
  const fixedKeys = options.key && language.isConstantStructure(options.key) ? [key?.fill(site.blank) ?? ''] : [];
  const render = compileMessage(options, site, exchange);
  const broker = new Broker(url, options.cacert && inFolder(site.folder, options.cacert), run.abort);
  const prepare = async (): Promise<void> => {
    await ensureExchange(broker, exchange);
    if (queue) await declareQueue(broker, queue, exchange, fixedKeys);
  };
  const publisher = new Publisher(broker, prepare);
  if (!run.dryRun && !site.isOffline) run.onOpen(prepare);
  run.onClose(() => publisher.close().then(() => broker.close()));

  /** With a key that depends on the record, each new one is bound before its first message. */
  const bound = new Set(fixedKeys);
  let binding: Promise<void> = Promise.resolve();
  const bind = (routingKey: string): Promise<void> => {
    if (routingKey.split('.').some((word) => word === '*' || word === '#'))
      throw new Failure('message', `the key "${routingKey}" has a wildcard, and would bind other keys to ${queue}.`);
    if (!bound.has(routingKey)) binding = binding.then(() => bindQueue(broker, queue ?? '', exchange, [routingKey]));
    bound.add(routingKey);
    return binding;
  };

  return {
    kind: 'call',
    delivers: true,
    concurrency: IN_FLIGHT,
    render,
    async call(message, { abort }) {
      if (!message) return undefined;
      if (queue && exchange && fixedKeys.length === 0) await bind(message.key);
      const isRouted = await publisher.publish(message, abort);
      if (isRouted || allowUnrouted) return undefined;
      const advice = `Bind one with "msg declare QUEUE ${message.key}", or add --queue NAME or --allow-unrouted.`;
      throw new Failure(
        'unroutable',
        `no queue takes the key "${message.key}" on the exchange "${exchange}". ${advice}`,
      );
    },
    preview: (message) => ({
      exchange,
      key: message?.key,
      headers: message?.options.headers,
      body: message?.content.toString(),
    }),
  };
}
