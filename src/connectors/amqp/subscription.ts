import { UsageError } from '../../core/errors.ts';
import type { Site } from '../connector.ts';
import type { Broker } from './broker.ts';
import type { ReceiveOptions } from './index.ts';
import { derivedQueueName } from './queue-name.ts';
import { bindQueue, DEFAULT_EXCHANGE, declareQueue, ensureExchange, inspectQueue, noSuchQueue } from './topology.ts';

/** Which queue a source reads, and how that queue comes to be. */
export class Subscription {
  readonly queue: string;
  readonly isTemporary: boolean;
  readonly deletes: boolean;
  private readonly creates: boolean;
  private readonly keys: string[];
  private readonly exchange: string;

  constructor(
    { key = [], queue, exchange = DEFAULT_EXCHANGE, manageQueue, tap }: ReceiveOptions,
    { recipeFile, place, run }: Site,
  ) {
    if (key.length === 0 && (tap || !(queue ?? recipeFile)))
      throw new UsageError(`give a key to listen for${tap ? '' : ', or a queue'}.`, place);
    if (tap && queue) throw new UsageError('tap uses a temporary queue, so it takes no queue name.', place);
    this.queue = tap ? `pipeline.tap.${crypto.randomUUID()}` : (queue ?? derivedQueueName(key, recipeFile));
    this.keys = key;
    this.exchange = exchange;
    this.isTemporary = tap === true;
    this.creates = manageQueue.includes('create') && key.length > 0 && !run.dryRun;
    this.deletes = manageQueue.includes('delete');
  }

  async prepare(broker: Broker): Promise<void> {
    const { queue, exchange, keys } = this;
    if (this.isTemporary) {
      await ensureExchange(broker, exchange);
      await broker.probe((channel) => channel.assertQueue(queue, { exclusive: true, durable: false }));
      await bindQueue(broker, queue, exchange, keys);
    } else if (this.creates) {
      await declareQueue(broker, queue, exchange, keys);
    } else if (!(await inspectQueue(broker, queue))) {
      throw noSuchQueue(queue);
    }
  }
}
