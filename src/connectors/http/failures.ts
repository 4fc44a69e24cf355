import { type IncomingHttpHeaders, STATUS_CODES } from 'node:http';
import { causeOf, codeOf, Failure, type FailureFacts, isTransientStatus } from '../../core/errors.ts';
import { redact, secretsOf, shownUrl } from '../../core/secrets.ts';
import { excerpt } from '../../core/text.ts';
import { isUntrusted } from '../authorities.ts';
import type { HttpRequest } from './request.ts';

export const SILENCE_LIMIT = 30_000;

const UNREACHABLE = new Set([
  'ECONNREFUSED',
  'ENOTFOUND',
  'EAI_AGAIN',
  'EHOSTUNREACH',
  'ENETUNREACH',
  'ETIMEDOUT',
  'UND_ERR_CONNECT_TIMEOUT',
]);
const ADVICE: Record<number, string> = {
  401: 'Check the credentials.',
  413: 'Lower --batch-size or --batch-bytes.',
  429: 'Slow down with --throttle.',
};

/** A failure of this request, with its secrets masked. */
export function requestFailure(request: HttpRequest, code: string, what: string, facts?: FailureFacts): Failure {
  return new Failure(
    code,
    redact(`${request.method} ${excerpt(shownUrl(request.url), 300)} ${what}`, secretsOf(request)),
    facts,
  );
}

export function networkFailure(request: HttpRequest, error: unknown): Failure {
  if (error instanceof Failure)
    return error.facts.fatal ? error : requestFailure(request, error.code, error.message, error.facts);
  const code = codeOf(error) ?? '';
  if (code === 'UND_ERR_HEADERS_TIMEOUT' || code === 'UND_ERR_BODY_TIMEOUT') {
    return requestFailure(
      request,
      'timeout',
      `made no progress for ${SILENCE_LIMIT / 1000}s. --timeout sets another limit.`,
      { transient: true },
    );
  }
  if (isUntrusted(code)) {
    return requestFailure(request, 'tls', `failed: ${causeOf(error)}. For a private authority, add --cacert FILE.`, {
      outage: true,
    });
  }
  const cause = code === 'ENOTFOUND' ? 'no such host' : causeOf(error);
  return requestFailure(request, 'network', `failed: ${cause}`, {
    transient: code !== 'UND_ERR_INVALID_ARG',
    outage: UNREACHABLE.has(code),
  });
}

/** The start of an answer, with secrets masked before it is cut, so that none is left half shown. */
export function quoted(request: HttpRequest, body: string): string {
  return excerpt(redact(body.slice(0, 4000), secretsOf(request)), 200);
}

export function statusFailure(
  request: HttpRequest,
  status: number,
  headers: IncomingHttpHeaders,
  body: string,
): Failure {
  const said = quoted(request, body);
  const advice = headers.location
    ? `It points to ${headers.location}, and following that would drop the body. Use the final URL.`
    : ADVICE[status];
  return requestFailure(
    request,
    'http',
    `answered ${status} ${STATUS_CODES[status] ?? ''}${said && `: ${said}`}${advice ? `. ${advice}` : ''}`,
    {
      status,
      transient: isTransientStatus(status),
      outage: status === 429 || status === 503,
      retryAfter: retryAfter(String(headers['retry-after'] ?? '')),
    },
  );
}

/** Seconds, or a date. */
function retryAfter(header: string): number | undefined {
  return (/^\d+(\.\d+)?$/.test(header) ? Number(header) * 1000 : Date.parse(header) - Date.now()) || undefined;
}
