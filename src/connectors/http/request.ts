import { Failure, UsageError } from '../../core/errors.ts';
import { inFolder } from '../../core/files.ts';
import type { Setting } from '../../core/options.ts';
import type { Item } from '../../engine/item.ts';
import { type Body, compileBody } from '../../expr/body.ts';
import { compileHeaders, fillLine } from '../../expr/headers.ts';
import type { Language } from '../../expr/language.ts';
import { fillUrl } from '../../expr/url.ts';
import { readCertificates } from '../authorities.ts';
import type { Site } from '../connector.ts';
import type { RequestOptions } from './index.ts';

/** A rendered request, as plain data. */
export interface HttpRequest {
  method: string;
  url: string;
  headers: Record<string, string>;
  body?: string;
  accept?: number[];
  /** PEM text. */
  ca?: string;
  /** It delivers a record, so a redirect that would drop its body is a failure. */
  delivers?: boolean;
  /** It has a timeout of its own, in place of the limit on silence. */
  timed?: boolean;
}

/** Headers that say nothing about who is asking. */
const HARMLESS_HEADERS = new Set(['accept', 'accept-language', 'content-type', 'user-agent']);

export function compileRequest(
  target: Setting,
  options: RequestOptions,
  site: Site,
  language: Language,
  defaultBody?: Body,
): (item: Item) => HttpRequest {
  const url = language.template(target);
  if (url.literals[0] !== '' && !/^https?:\/\//i.test(url.source) && url.holes.length === 0) {
    throw new UsageError(`"${url.source}" is not a URL. Start it with http:// or https://.`, target.place);
  }
  const headers = compileHeaders(options.header, language).map(([name, value]) => [name.toLowerCase(), value] as const);
  const givenType = headers.find(([name]) => name === 'content-type')?.[1].source;
  const body = options.body ? compileBody(options.body, language, givenType) : defaultBody;
  const method = options.method?.toUpperCase() ?? (body ? 'POST' : 'GET');
  if (!/^[A-Z-]+$/.test(method)) throw new UsageError(`"${options.method}" is not an HTTP method.`, site.place);
  const sendsBody = body && (options.body || !['GET', 'HEAD'].includes(method));
  const ca = options.cacert && readCertificates(inFolder(site.folder, options.cacert), site.place);
  const timed = site.policy.timeout !== undefined;
  return (item) => {
    const filled: Record<string, string> = sendsBody && !givenType ? { 'content-type': body.contentType } : {};
    for (const [name, template] of headers) {
      const value = fillLine(template, item, `the header ${name}`);
      filled[name] = Object.hasOwn(filled, name) ? `${filled[name]}, ${value}` : value;
    }
    return {
      method,
      url: fillUrl(url, item),
      headers: filled,
      body: sendsBody ? body.fill(item) : undefined,
      accept: options.accept,
      ca,
      delivers: undefined,
      timed,
    };
  };
}

/** The request for a URL that a server named. Credentials stay with the origin that they were given for. */
export function redirected(request: HttpRequest, location: string): HttpRequest {
  const from = new URL(request.url);
  const to = URL.parse(location, `${from.origin}${from.pathname}${from.search}`);
  if (!to) throw new Failure('http', `the server named "${location}" as the next URL, which is not one.`);
  // Parsing would respell it, and signed links must go back exactly as they came.
  const path =
    /^(?:https?:)?\/\/[^/?#]*(.*)|^(\/.*)/is.exec(location)?.slice(1).join('') ??
    to.pathname + (/^[^#?]*(\?[^#]*)/.exec(location)?.[1] ?? to.search);
  const isSameOrigin = to.origin === from.origin;
  const user = to.username || !isSameOrigin ? to : from;
  const credentials = user.username ? `${user.username}:${user.password}@` : '';
  const headers = Object.entries(request.headers).filter(([name]) => isSameOrigin || HARMLESS_HEADERS.has(name));
  return { ...request, url: `${to.protocol}//${credentials}${to.host}${path}`, headers: Object.fromEntries(headers) };
}
