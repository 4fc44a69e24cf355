import { createHash } from 'node:crypto';
import type { Item } from '../../engine/item.ts';
import type { Expression } from '../../expr/expression.ts';
import { textOfValue } from '../../json/values.ts';
import { requestFailure } from './failures.ts';
import type { Pagination } from './index.ts';
import { type HttpRequest, redirected } from './request.ts';

/** What paging needs to know of a page. */
export interface PageFacts {
  /** After redirects. */
  request: HttpRequest;
  link: string;
  records: number;
  /** The page as a record, with `$response`. */
  item(): Item;
}

/** Walks the pages of one URL, and fails rather than go round in a circle. */
export class Pager {
  /** What `${$page}` holds. */
  token: unknown;
  private readonly asked = new Set<string>();
  private lastBody: string | undefined;

  /** `render` makes the request for a token. With `carriesToken`, its URL or body has a place for it. */
  constructor(
    private readonly how: Pagination,
    private readonly expression: Expression | undefined,
    private readonly render: (token: unknown) => HttpRequest,
    private readonly carriesToken: boolean,
  ) {
    this.token = { page: 1, offset: 0, link: null, next: null, cursor: null }[how.kind];
  }

  first(): HttpRequest {
    const request = this.render(this.token);
    const given = new URL(request.url).searchParams.get(this.how.parameter);
    if (typeof this.token !== 'number') return this.ask(request);
    if (given && /^\d+$/.test(given)) this.token = Number(given);
    return this.ask(this.withToken());
  }

  /** Fails on a page that only repeats the one before it, before its records are handed on. */
  check(request: HttpRequest, body: string): void {
    if (typeof this.token === 'number' && this.how.kind !== 'cursor' && body === this.lastBody) {
      throw requestFailure(
        request,
        'paging',
        `gave the same page again, so paging is in a loop. Does this API know "${this.how.parameter}"?`,
      );
    }
    this.lastBody = body;
  }

  next(page: PageFacts): HttpRequest | undefined {
    const { kind } = this.how;
    if (kind === 'page' || kind === 'offset') {
      this.token = Number(this.token) + (kind === 'page' ? 1 : page.records);
      return page.records === 0 ? undefined : this.ask(this.withToken());
    }
    const previous = this.token;
    this.token = kind === 'link' ? nextLink(page.link) : this.expression?.evaluate(page.item());
    if (this.token === undefined || this.token === null || this.token === '' || this.token === false) return undefined;
    // Some APIs mark the end with an empty page that repeats its token.
    if (page.records === 0 && textOfValue(this.token) === textOfValue(previous)) return undefined;
    return this.ask(kind === 'cursor' ? this.withToken() : redirected(page.request, textOfValue(this.token)));
  }

  private withToken(): HttpRequest {
    const request = this.render(this.token);
    const { parameter } = this.how;
    if (this.carriesToken || !parameter) return request;
    const [, base, query = ''] = /^([^?#]*)(?:\?([^#]*))?/.exec(request.url) ?? [];
    const names = [parameter, encodeURIComponent(parameter)];
    const others = query.split('&').filter((pair) => pair && !names.includes(pair.split('=')[0]));
    return {
      ...request,
      url: `${base}?${[...others, `${parameter}=${encodeURIComponent(textOfValue(this.token))}`].join('&')}`,
    };
  }

  private ask(request: HttpRequest): HttpRequest {
    const key = createHash('sha1')
      .update(JSON.stringify([request.url, request.body, request.headers]))
      .digest('base64');
    if (this.asked.has(key))
      throw requestFailure(
        request,
        'paging',
        'was already requested, so paging is in a loop. Check --paginate, or end it with --while.',
      );
    this.asked.add(key);
    return request;
  }
}

function nextLink(header: string): string | undefined {
  for (const [, url, parameters] of header.matchAll(/<([^>]*)>((?:[^<"]|"[^"]*")*)/g)) {
    const [, quoted, bare] = /;\s*rel\s*=\s*(?:"([^"]*)"|([^\s;,]+))/i.exec(parameters) ?? [];
    if ((quoted ?? bare ?? '').toLowerCase().split(/\s+/).includes('next')) return url;
  }
  return undefined;
}
