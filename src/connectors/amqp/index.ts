import {
  choice,
  count,
  duration,
  headers,
  milliseconds,
  positive,
  structure,
  template,
  text,
  toggle,
  words,
} from '../../core/option-types.ts';
import type { Option, Values } from '../../core/options.ts';
import { cacertOption } from '../authorities.ts';
import { defineSink, defineSource } from '../connector.ts';

export const urlOption = text({ argument: 'URL', help: 'The broker. By default $AMQP_URL, else amqp://localhost.' });

export const brokerOptions = {
  exchange: text({ argument: 'NAME', help: 'The exchange. By default the durable topic exchange "pipeline".' }),
  cacert: cacertOption,
};

export const receiveOptions = {
  key: {
    ...words({ argument: 'KEY', aliases: ['keys'], help: 'Keys to bind. * matches one word, and # any number.' }),
    repeats: true,
  } as Option<string[] | undefined>,
  queue: text({ argument: 'NAME', help: 'The queue. By default it is named after the key, or after the recipe.' }),
  ...brokerOptions,
  manageQueue: choice(['false', 'create', 'delete', 'create,delete'], {
    default: 'create',
    help: 'Whether to create and bind the queue, and whether to delete it afterwards if it is empty.',
  }),
  tap: toggle({
    help: 'Listen on a temporary queue, and take nothing from any other. It gets only what is sent from now on.',
  }),
  meta: toggle({ help: 'Give {key, headers, …, body} instead of the payload.' }),
  ack: choice(['delivered', 'manual', 'auto', 'peek'], {
    help: 'When a message is acked: once delivered (the default, also called manual), once written out (auto), or never (peek).',
  }),
  autoack: toggle({ flag: false, help: 'true is "ack: auto".' }),
  limit: count({ help: 'End after this many records.' }),
  idle: duration({ help: 'End when no message has come for this long.' }),
  drain: toggle({ help: 'End when the queue is empty.' }),
  retryAttempts: positive({ default: 1, help: 'Tries in all for each delivery of a message.' }),
  retryDelay: milliseconds({ default: 0, needs: ['retryAttempts'], help: 'Wait between those tries.' }),
  failureAction: choice(['nack', 'drop'], {
    default: 'nack',
    help: 'Return a failed message to its queue, or move it to QUEUE.dead.',
  }),
  maxDeliveries: positive({ default: 5, help: 'Move a message to QUEUE.dead when it has failed this often.' }),
};
export type ReceiveOptions = Values<typeof receiveOptions>;

export const sendOptions = {
  key: template({ help: 'The routing key.' }),
  queue: text({
    argument: 'NAME',
    help: 'Create this queue and bind it to the key first. Without a key, send straight to it.',
  }),
  ...brokerOptions,
  payload: structure({ flag: false, help: 'What to send instead of the record. Null or empty sends nothing.' }),
  contentType: text({
    argument: 'TYPE',
    help: 'The content type. Text of a type other than JSON travels in an envelope.',
  }),
  header: headers({ short: 'H', aliases: ['headers'], help: 'A header. May be repeated.' }),
  messagePriority: template({ argument: 'N', help: 'The priority of the message, 0 to 255.' }),
  allowUnrouted: toggle({ help: 'Accept that no queue takes a message.' }),
  meta: toggle({ help: 'Records are {key, headers, …, body}, as receive --meta gives them.' }),
  raw: toggle({ help: 'Send text bare, without an envelope or JSON quotes.' }),
};
export type SendOptions = Values<typeof sendOptions>;

const isAmqp = (target: string): boolean => /^amqps?:\/\//i.test(target);

export const amqpSource = defineSource({
  name: 'RabbitMQ',
  options: receiveOptions,
  accepts: isAmqp,
  open: async ([target], options, site) =>
    new (await import('./source.ts')).QueueSource(site.language.template(target).fill(site.blank), options, site),
});

export const amqpSink = defineSink({
  name: 'RabbitMQ',
  options: sendOptions,
  accepts: isAmqp,
  open: async (target, options, site) =>
    (await import('./send.ts')).sendStep(site.language.template(target).fill(site.blank), options, site),
});
