/** The messages between a coordinator and its workers. docs/task-protocol.md describes them for other languages. */
import type { ConsumeMessage } from 'amqplib';
import type { Publication } from '../connectors/amqp/publisher.ts';
import type { FailureFacts } from '../core/errors.ts';
import { toJson } from '../json/text.ts';
import { isObject, parse, stringify } from '../json/values.ts';

export const PROTOCOL_VERSION = 1;
/** How often each side looks whether the other is still there. */
export const PING_EVERY = 500;

export interface TaskMessage {
  id: string;
  type: string;
  path: string;
  request: unknown;
}

export type Report =
  | { event: 'started'; id: string; worker?: string }
  | { event: 'result'; id: string; result?: unknown }
  | { event: 'error'; id: string; error: { code?: string; message?: string } & FailureFacts }
  | { event: 'returned'; id: string };

export type Notice = { event: 'ping' } | { event: 'cancel'; id: string };

export function taskQueueOf(node: string): string {
  return `pipeline.tasks.${node}`;
}

/** Mandatory, so that the sender learns when the queue, and so its owner, has gone. */
export function publicationTo(queue: string, message: TaskMessage | Report | Notice, replyTo?: string): Publication {
  const content = Buffer.from(stringify({ version: PROTOCOL_VERSION, ...message }) ?? '');
  return { exchange: '', key: queue, content, options: { contentType: 'application/json', mandatory: true, replyTo } };
}

export function readMessage<Expected>({ content }: ConsumeMessage): (Expected & { version: number }) | undefined {
  const value = parse(toJson(content.toString()) ?? 'null');
  return isObject(value) ? (value as Expected & { version: number }) : undefined;
}
