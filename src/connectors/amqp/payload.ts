/** How records become message bodies, and message bodies records. */
import { isUtf8 } from 'node:buffer';
import type { Message, MessageProperties } from 'amqplib';
import { objectOf, toJson } from '../../json/text.ts';
import { type Json, stringify } from '../../json/values.ts';

export const PROPERTIES = [
  'contentType',
  'contentEncoding',
  'priority',
  'correlationId',
  'replyTo',
  'messageId',
  'timestamp',
  'type',
  'appId',
] as const;

/** Headers of our own. Their names are a stored format, with this version. */
export const enum Header {
  Version = 'x-pipeline-version',
  Key = 'x-pipeline-key',
  Exchange = 'x-pipeline-exchange',
  Deliveries = 'x-pipeline-deliveries',
  Error = 'x-pipeline-error',
  Code = 'x-pipeline-error-code',
  Step = 'x-pipeline-step',
  Time = 'x-pipeline-time',
}
export const HEADERS_VERSION = 1;

/** The broker routes by CC and BCC, and counts the deliveries of a quorum queue in the others. */
const BROKER_HEADERS = ['CC', 'BCC', 'x-delivery-count', 'x-acquired-count'];

/** A quorum queue counts each return of a message, and discards it past a limit. A copy is counted from zero. */
export function needsRenewal({ properties }: Message): boolean {
  return properties.headers?.['x-delivery-count'] > 0;
}

/** The headers that a received message keeps when it is sent on as a new one. */
export function forwardable(headers: object): object {
  return Object.fromEntries(
    Object.entries(headers).filter(([name]) => !BROKER_HEADERS.includes(name) && !name.startsWith('x-pipeline-')),
  );
}

export function isJsonType(contentType: string | undefined): boolean {
  return contentType === undefined || /json/i.test(contentType);
}

export function envelope(valueType: string, value: Json, encoding?: 'base64'): Json {
  return objectOf([
    ['status', '200'],
    ['valueType', JSON.stringify(valueType)],
    ['value', value],
    ['encoding', encoding && JSON.stringify(encoding)],
  ]);
}

/** A body that is not JSON, whoever sent it, gets the envelope. */
export function payloadOf({ content, properties }: Message): Json {
  const contentType: string | undefined = properties.contentType;
  const text = content.toString();
  // Decoding leaves this sign for any bad byte, and looking for it is quicker than checking each message.
  if (text.includes('\ufffd') && !isUtf8(content))
    return envelope(contentType ?? 'application/octet-stream', `"${content.toString('base64')}"`, 'base64');
  return toJson(text) ?? envelope(isJsonType(contentType) ? 'string' : (contentType as string), JSON.stringify(text));
}

/** A message that came back to its queue still has the key that it was sent with. */
export function metaOf({ fields, properties }: Message): Record<string, unknown> {
  const { headers = {} } = properties;
  const meta: Record<string, unknown> = {
    key: headers[Header.Key] ?? fields.routingKey,
    headers,
    exchange: headers[Header.Exchange] ?? fields.exchange,
    redelivered: fields.redelivered || Header.Deliveries in headers,
  };
  for (const name of PROPERTIES) if (properties[name] !== undefined) meta[name] = properties[name];
  return meta;
}

export function withMeta(meta: object, payload: Json): Json {
  return `${stringify(meta)?.slice(0, -1)},"body":${payload}}`;
}

/** Properties for sending a received message again. The broker checks a user id against the sender. */
export function resendable(
  { userId: _, expiration: __, headers, ...properties }: MessageProperties,
  added: object,
): object {
  const kept = Object.fromEntries(Object.entries(headers ?? {}).filter(([name]) => !BROKER_HEADERS.includes(name)));
  return { ...properties, headers: { ...kept, ...added }, persistent: true, mandatory: true };
}
