import type { Broker } from '../connectors/amqp/broker.ts';
import { brokerOptions, urlOption } from '../connectors/amqp/index.ts';
import { cacertOption } from '../connectors/authorities.ts';
import { Cancel } from '../core/cancel.ts';
import { count, expression } from '../core/option-types.ts';
import { Language } from '../expr/language.ts';
import { FieldWatch } from '../expr/watch.ts';
import type { CommandDefinition, Invocation } from './command.ts';
import { printRecords } from './print.ts';
import { stopOptions } from './shared-options.ts';
import { watchForStop } from './signals.ts';

const connection = { url: urlOption, cacert: cacertOption };
const replayOptions = {
  filter: expression({ help: 'Move only the messages for which this is true. $meta.headers has the cause.' }),
  limit: count({ help: 'Move at most this many.' }),
};

async function withBroker(
  invocation: Invocation,
  action: (broker: Broker, stop: Cancel) => Promise<unknown[]>,
): Promise<number> {
  const { url, cacert } = invocation.values(connection);
  const stop = new Cancel();
  const stopped = watchForStop(invocation.values(stopOptions), stop, new Cancel());
  const broker = new (await import('../connectors/amqp/broker.ts')).Broker(url, cacert, stop);
  try {
    await printRecords(await action(broker, stop));
  } catch (error) {
    if (!stopped.status) throw error;
  } finally {
    await broker.close();
  }
  return stopped.status ?? 0;
}

export const msgDeclareCommand: CommandDefinition = {
  name: 'msg declare',
  arguments: '<QUEUE> [KEY...]',
  summary: 'Create a durable queue and bind keys to it.',
  description: 'A queue that is there keeps its settings and gains the bindings.',
  groups: { Broker: { ...connection, exchange: brokerOptions.exchange }, Running: stopOptions },
  examples: ["msg declare orders 'sales.order.*'"],
  run: (invocation) =>
    withBroker(invocation, async (broker) => {
      const { declareQueue, DEFAULT_EXCHANGE } = await import('../connectors/amqp/topology.ts');
      const [queue, ...keys] = invocation.words;
      await declareQueue(broker, queue, invocation.values(brokerOptions).exchange ?? DEFAULT_EXCHANGE, keys);
      return [];
    }),
};

export const msgStatCommand: CommandDefinition = {
  name: 'msg stat',
  arguments: '<QUEUE...>',
  summary: 'Print {queue, messages, consumers, dead}.',
  description: 'Messages that a consumer holds and has not acked are not counted.',
  groups: { Broker: connection, Running: stopOptions },
  examples: ['msg stat orders'],
  run: (invocation) =>
    withBroker(invocation, async (broker) => {
      const { deadQueueOf, inspectQueue, noSuchQueue } = await import('../connectors/amqp/topology.ts');
      const statOf = async (queue: string): Promise<object> => {
        const [found, dead] = [await inspectQueue(broker, queue), await inspectQueue(broker, deadQueueOf(queue))];
        if (!found) throw noSuchQueue(queue);
        return { queue, messages: found.messageCount, consumers: found.consumerCount, dead: dead?.messageCount ?? 0 };
      };
      return Promise.all(invocation.words.map(statOf));
    }),
};

export const msgReplayCommand: CommandDefinition = {
  name: 'msg replay',
  arguments: '<QUEUE>',
  summary: "Move a queue's dead letters back to it.",
  description: 'They go straight to the queue, so no other queue gets them twice. It prints {queue, replayed}.',
  groups: { Choice: replayOptions, Broker: connection, Running: stopOptions },
  examples: [
    'msg replay orders',
    `msg replay orders --filter 'region == "eu"' --limit 100`,
    'msg receive --queue orders.dead --ack peek --drain --meta   # look first',
  ],
  run(invocation) {
    const { filter, limit = Number.POSITIVE_INFINITY } = invocation.values(replayOptions);
    const condition = filter && new Language('--filter', new Set(), new Set(), new FieldWatch()).expression(filter);
    const [queue] = invocation.words;
    return withBroker(invocation, async (broker, stop) => {
      const { replay } = await import('../connectors/amqp/replay.ts');
      return [
        { queue, replayed: await replay(broker, queue, limit, (item) => !condition || condition.evaluate(item), stop) },
      ];
    });
  },
};
