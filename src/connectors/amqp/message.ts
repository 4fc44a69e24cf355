import type { Options } from 'amqplib';
import { Failure } from '../../core/errors.ts';
import { percentEncoded } from '../../core/text.ts';
import type { Item } from '../../engine/item.ts';
import { JSON_TYPE, jsonFiller } from '../../expr/body.ts';
import { compileHeaders, fillLine } from '../../expr/headers.ts';
import type { Language } from '../../expr/language.ts';
import type { Template } from '../../expr/template.ts';
import { jsonAt, toJson } from '../../json/text.ts';
import type { Json } from '../../json/values.ts';
import { isObject, parse, textOfValue } from '../../json/values.ts';
import type { Site } from '../connector.ts';
import type { SendOptions } from './index.ts';
import { envelope, forwardable, isJsonType, PROPERTIES } from './payload.ts';
import type { Publication } from './publisher.ts';
import { LONGEST_NAME } from './topology.ts';
export function compileMessage(
  options: SendOptions,
  { language }: Site,
  exchange: string,
): (item: Item) => Publication | undefined {
  const key = options.key && language.template(options.key);
  const isTrusted = key?.holes.map((hole) => language.isConstant(hole)) ?? [];
  const headers = compileHeaders(options.header, language);
  const priority = options.messagePriority && language.template(options.messagePriority);
  const payloadOf = compilePayload(options, language);
  const plain: Options.Publish = { persistent: true, mandatory: !options.allowUnrouted, contentType: JSON_TYPE };
  const isPlain = headers.length === 0 && !priority && !options.meta && !options.raw && !options.contentType;

  const keyOf = (item: Item, given: unknown): string => {
    const text = key ? fillKey(key, item, isTrusted) : (given ?? options.queue);
    if (typeof text !== 'string') throw new Failure('message', 'this record has no "key".');
    if (text.length > LONGEST_NAME / 3 && Buffer.byteLength(text) > LONGEST_NAME)
      throw new Failure('message', `a key can be at most ${LONGEST_NAME} bytes long.`);
    return text;
  };

  return (item) => {
    const meta = options.meta && isObject(item.value) ? item.value : {};
    const payload = options.meta ? jsonAt(item.text, ['body']) : payloadOf(item);
    if (payload === undefined && options.meta) throw new Failure('message', 'with --meta, a record needs a "body".');
    if (payload === undefined) return undefined;
    if (isPlain) return { exchange, key: keyOf(item, undefined), content: Buffer.from(payload), options: plain };
    const properties: Options.Publish = {
      ...plain,
      ...Object.fromEntries(PROPERTIES.map((name) => [name, meta[name] ?? undefined])),
    };
    const body = bodyOf(payload, options.contentType ?? properties.contentType, options.raw, options.meta === true);
    const filled = headers.map(([name, value]) => [
      name,
      value.isWhole ? headerValue(value.json(item)) : value.fill(item),
    ]);
    properties.headers = { ...(isObject(meta.headers) && forwardable(meta.headers)), ...Object.fromEntries(filled) };
    if (priority) properties.priority = Number(priority.value(item));
    if (priority && !(properties.priority === (Number(properties.priority) & 255)))
      throw new Failure('message', 'a message priority is a whole number from 0 to 255.');
    return {
      exchange,
      key: keyOf(item, meta.key),
      content: body.content,
      options: { ...properties, contentType: body.contentType },
    };
  };
}

/** Booleans and numbers keep their type. A number that would lose digits, a list and an object go as JSON text. */
function headerValue(json: Json): unknown {
  const value: unknown = JSON.parse(json);
  return typeof value === 'string' || String(value) === json ? value : json;
}

/** A dot or a wildcard in a value would give the key more words than the user wrote, and so route it elsewhere. */
function fillKey(key: Template, item: Item, isTrusted: boolean[]): string {
  if (key.holes.length === 0 || key.isWhole) return fillLine(key, item, 'the key');
  return key.fill(item, (value, index) =>
    isTrusted[index] ? textOfValue(value) : textOfValue(value).replace(/[.*#%\x00-\x1f]/g, percentEncoded),
  );
}

/** Nothing means that there is no message to send. */
function compilePayload(
  { payload, raw, contentType }: SendOptions,
  language: Language,
): (item: Item) => Json | undefined {
  if (!payload) return (item) => item.text;
  const template = typeof payload.value === 'string' ? language.template(payload) : undefined;
  if (template && !template.isWhole && /^\s*[[{]/.test(template.source) && isJsonType(contentType)) {
    const fill = jsonFiller(template);
    return (item) => toJson(fill(item)) ?? JSON.stringify(template.fill(item));
  }
  const fill = language.structure(payload);
  const isBare = raw || !isJsonType(contentType);
  return (item) => {
    const json = fill(item);
    if (json === 'null' || json === '""') return undefined;
    return json[0] === '"' && !isBare ? envelope('string', json) : json;
  };
}

/** `restores` undoes the envelope that receiving put around another publisher's text. */
function bodyOf(
  payload: Json,
  contentType: string | undefined,
  raw: boolean | undefined,
  restores: boolean,
): { content: Buffer; contentType?: string } {
  const value = raw || restores ? parse(payload) : undefined;
  const isEnvelope = isObject(value) && value.status === 200 && typeof value.value === 'string' && 'valueType' in value;
  if (isEnvelope && (raw || contentType !== JSON_TYPE)) {
    return {
      content: Buffer.from(value.value as string, value.encoding === 'base64' ? 'base64' : 'utf8'),
      contentType,
    };
  }
  if (raw && typeof value === 'string')
    return { content: Buffer.from(value), contentType: contentType ?? 'text/plain' };
  if (raw || restores || isJsonType(contentType) || payload[0] !== '"')
    return { content: Buffer.from(payload), contentType: contentType ?? JSON_TYPE };
  return { content: Buffer.from(envelope(contentType as string, payload)), contentType: JSON_TYPE };
}
