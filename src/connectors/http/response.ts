import { codeOf } from '../../core/errors.ts';
import type { Item } from '../../engine/item.ts';
import type { Expression } from '../../expr/expression.ts';
import type { ReadFormat } from '../../formats/options.ts';
import { toJson } from '../../json/text.ts';
import { type Json, stringify } from '../../json/values.ts';
import { resultOf } from '../result.ts';
import type { Answer } from './client.ts';
import { quoted, requestFailure } from './failures.ts';
import type { HttpRequest } from './request.ts';

/** What `$response` holds. */
export interface Response {
  status: number;
  headers: object;
  body?: unknown;
}

export function contentTypeOf({ headers }: Pick<Answer, 'headers'>): string {
  return String(headers['content-type'] ?? '').toLowerCase();
}

export function charsetOf(answer: Pick<Answer, 'headers'>): string | undefined {
  return /charset="?([\w-]+)/.exec(contentTypeOf(answer))?.[1].replace(/^(?:utf8|us-ascii)$/, 'utf-8');
}

/** Proxies and login walls answer 200 with a page, which must not pass for data or for a delivery. */
export function refuseWebPage(answer: Answer, body: Buffer): void {
  const { request, status } = answer;
  const start = body.toString('utf8', 0, 2000);
  const opening = contentTypeOf(answer).includes('html') ? /^\s*</ : /^\s*<(?:!doctype html|html|head|body|h1)\b/i;
  if (status >= 300 || request.headers.accept?.includes('html') || !opening.test(start)) return;
  const words = quoted(request, start.replace(/<(style|script)\b.*?(?:<\/\1>|$)|<[^>]*>?/gis, ' '));
  const message = `answered ${status} with an HTML page: ${words}. If that is right, add the header "Accept: text/html".`;
  throw requestFailure(request, 'html', message, { status });
}

/** The body as a value: JSON if it parses, else text. Nothing if it is empty. */
export function bodyAsJson(answer: Answer, body: Buffer): Json | undefined {
  const { request, status } = answer;
  const text = bodyAsText(answer, body);
  if (/ndjson|jsonl/.test(contentTypeOf(answer))) return resultOf(text, 'ndjson');
  const json = toJson(text);
  if (json !== undefined || text.trim() === '') return json;
  if (status < 300 && contentTypeOf(answer).includes('json')) {
    throw requestFailure(request, 'parse', `answered with broken JSON: ${quoted(request, text)}`, { status });
  }
  return JSON.stringify(text);
}

export function bodyAsText(
  answer: Pick<Answer, 'request' | 'headers'>,
  body: Buffer,
  charset = charsetOf(answer) ?? 'utf-8',
): string {
  try {
    const decoder = new TextDecoder(charset, { fatal: true });
    // Node 20 reads windows-1252 as Latin-1 unless it streams.
    return decoder.decode(body, { stream: charset !== 'utf-8' }) + decoder.decode();
  } catch (error) {
    throw requestFailure(
      answer.request,
      'encoding',
      `answered with bytes that cannot be read as ${charset} (${codeOf(error)}).`,
    );
  }
}

export function checkExpectation(expectation: Expression, item: Item, request: HttpRequest, response: Response): void {
  if (expectation.evaluate(item.seeing({ $response: response }))) return;
  const { status, body } = response;
  throw requestFailure(
    request,
    'expect',
    `answered ${status}, but not as expected (${expectation.source}): ${quoted(request, stringify(body) ?? '')}`,
    { status },
  );
}

export function formatOf(contentType: string): ReadFormat | undefined {
  if (/ndjson|jsonl/.test(contentType)) return 'ndjson';
  if (contentType.includes('json')) return 'json';
  if (contentType.includes('tab-separated')) return 'tsv';
  return contentType.includes('csv') ? 'csv' : undefined;
}
