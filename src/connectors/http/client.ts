import type { IncomingHttpHeaders } from 'node:http';
import { limits } from '../../core/limits.ts';
import { decompress } from '../../formats/transcode.ts';
import type { Chunks } from '../../formats/whole-lines.ts';
import type { Attempt } from '../../policy/call.ts';
import { gather } from '../gather.ts';
import { addressOf } from './address.ts';
import { dispatcherFor } from './dispatcher.ts';
import { Exchange } from './exchange.ts';
import { networkFailure, requestFailure, SILENCE_LIMIT, statusFailure } from './failures.ts';
import { type HttpRequest, redirected } from './request.ts';

export interface Answer {
  /** The request that it answers, after redirects. */
  request: HttpRequest;
  status: number;
  headers: IncomingHttpHeaders;
  /** Decompressed. Must be read, or else its connection stays busy. */
  body: Chunks;
}

const MOST_REDIRECTS = 20;

/** Sends a request and follows its redirects. Fails unless the status is 2xx or accepted. */
export async function send(first: HttpRequest, attempt: Attempt): Promise<Answer> {
  let request = first;
  for (let redirects = 0; redirects <= MOST_REDIRECTS; redirects++) {
    const exchange = dispatch(request, attempt);
    await exchange.started();
    const { status, headers } = exchange;
    if (status < 300 || request.accept?.includes(status)) return { request, status, headers, body: bodyOf(exchange) };
    const next = nextRequest(request, status, headers.location);
    if (!next) throw statusFailure(request, status, headers, await startOf(bodyOf(exchange)));
    exchange.discard();
    request = next;
  }
  throw requestFailure(first, 'http', `was redirected more than ${MOST_REDIRECTS} times.`);
}

export function readBody({ body }: Answer): Promise<Buffer> | Buffer {
  return Array.isArray(body) && body[0].length <= limits.maxResponse ? body[0] : gather(body, 'the answer');
}

function dispatch(request: HttpRequest, attempt: Attempt): Exchange {
  const { origin, path, authorization } = addressOf(request.url);
  // A literal, because V8 is slow to add keys to a copy. Nobody reads the answer to a delivery.
  const headers: Record<string, string | undefined> = {
    'user-agent': 'pipeline',
    accept: 'application/json, */*;q=0.8',
    'accept-encoding': request.delivers ? undefined : 'gzip, br',
    authorization,
  };
  for (const name in request.headers) {
    const value = request.headers[name];
    headers[name] = /[^\x00-\x7f]/.test(value) ? Buffer.from(value).toString('latin1') : value;
  }
  const silence = request.timed ? 0 : SILENCE_LIMIT;
  const exchange = new Exchange(attempt, (error) => networkFailure(request, error));
  dispatcherFor(origin, request.ca).dispatch(
    {
      origin,
      path,
      method: request.method,
      headers,
      body: request.body,
      headersTimeout: silence,
      bodyTimeout: silence,
    },
    exchange,
  );
  return exchange;
}

/** A POST that turned into a GET would answer 200 for a record that never arrived. */
function nextRequest(request: HttpRequest, status: number, location: string | undefined): HttpRequest | undefined {
  if (typeof location !== 'string' || ![301, 302, 303, 307, 308].includes(status)) return undefined;
  if (status >= 307 || (!request.delivers && ['GET', 'HEAD'].includes(request.method)))
    return redirected(request, location);
  return status === 303 && !request.delivers
    ? { ...redirected(request, location), method: 'GET', body: undefined }
    : undefined;
}

function bodyOf(exchange: Exchange): Chunks {
  const { wholeBody } = exchange;
  const chunks = wholeBody ? [wholeBody] : exchange;
  const method = String(exchange.headers['content-encoding']).toLowerCase();
  return /gzip|deflate|^br$/.test(method) && wholeBody?.length !== 0
    ? decompress(chunks, method === 'br' ? 'br' : 'gzip')
    : chunks;
}

/** The status is the failure, so trouble with its body does not matter. */
async function startOf(body: Chunks): Promise<string> {
  try {
    for await (const chunk of body) return chunk.toString('utf8', 0, 4000);
    return '';
  } catch {
    return '';
  }
}
