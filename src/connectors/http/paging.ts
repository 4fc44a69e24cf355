import { createHash, hash } from 'node:crypto';
import type { Lines } from '../../engine/batch.ts';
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
  /** A `while` has asked for the next page. */
  isNextWanted: boolean;
  /** The page as a record, with `$response`. */
  item(): Item;
}

/** Some APIs give empty pages on the way, and others name a next page for ever. */
const MOST_EMPTY_PAGES = 100;

/** Walks the pages of one URL, and fails rather than go round in a circle. */
export class Pager {
  /** What `${$page}` holds. */
  token: unknown;
  private readonly asked = new Set<string>();
  /** Hashes of the records on the first page and on the latest. */
  private readonly contents: string[] = [];
  private emptyInARow = 0;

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
    const given = URL.parse(request.url)?.searchParams.get(this.how.parameter);
    if (typeof this.token !== 'number') return this.ask(request);
    if (given && /^\d+$/.test(given)) this.token = Number(given);
    return this.ask(this.withToken());
  }

  /** An API that ignores a page number, or wraps around, repeats a page. This fails before that one is handed on. */
  check(request: HttpRequest, blocks: Lines[]): void {
    if (this.how.kind !== 'page' && this.how.kind !== 'offset') return;
    const content = blocks.reduce((sum, { bytes }) => sum.update(bytes), createHash('sha1')).digest('base64');
    if (this.contents.includes(content)) {
      const question = `Does this API know "${this.how.parameter}"?`;
      throw requestFailure(request, 'paging', `gave the same page again, so paging is in a loop. ${question}`);
    }
    this.contents[Math.min(this.contents.length, 1)] = content;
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
    this.emptyInARow = page.records === 0 && !page.isNextWanted ? this.emptyInARow + 1 : 0;
    if (this.emptyInARow >= MOST_EMPTY_PAGES) {
      const what = `gave empty page number ${MOST_EMPTY_PAGES} in a row, so paging looks like a loop. Say when to go on with --while.`;
      throw requestFailure(page.request, 'paging', what);
    }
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
    const key = hash('sha1', JSON.stringify([request.url, request.body, request.headers]), 'base64');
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
