import type { IncomingHttpHeaders } from 'node:http';
import { UsageError } from '../../core/errors.ts';
import type { Setting } from '../../core/options.ts';
import { shownUrl } from '../../core/secrets.ts';
import { nextTurn } from '../../core/wait.ts';
import { batchOf, type Lines, splitLines } from '../../engine/batch.ts';
import type { Outlet, Source } from '../../engine/contracts.ts';
import { Item, type Origin } from '../../engine/item.ts';
import type { Expression } from '../../expr/expression.ts';
import { Lookahead } from '../../formats/lookahead.ts';
import { formatOfName, type ReadOptions } from '../../formats/options.ts';
import { readRecords } from '../../formats/read.ts';
import { decodeLines } from '../../formats/text-lines.ts';
import type { Chunks } from '../../formats/whole-lines.ts';
import { toJson } from '../../json/text.ts';
import { parse } from '../../json/values.ts';
import type { Attempt, Call, Policy } from '../../policy/call.ts';
import type { Site } from '../connector.ts';
import { callAsSource, resumable } from '../resumable.ts';
import { asFallback, fallbackDocument, needsWholeAnswer } from '../source-fallback.ts';
import { readBody, send } from './client.ts';
import type { CursorTracker } from './cursor.ts';
import type { HttpSourceOptions } from './index.ts';
import { Pager } from './paging.ts';
import { compileRequest, type HttpRequest, redirected } from './request.ts';
import { bodyAsText, charsetOf, checkExpectation, contentTypeOf, formatOf, refuseWebPage } from './response.ts';

/** Plain data, so that it can be cached. */
interface Page {
  status: number;
  headers: IncomingHttpHeaders;
  /** Where redirects led. */
  url?: string;
  /** Latin-1, which keeps every byte. */
  bytes: string;
}

/** A small document is held until it is whole, so that a retry may answer differently. */
const HELD_BACK = 4 * 2 ** 20;

export class HttpSource implements Source {
  private readonly renderers: ((item: Item) => HttpRequest)[];
  private readonly expressions: Partial<Record<'next' | 'while' | 'expect' | 'cursor', Expression>>;
  private readonly reads: { page: boolean; cursor: boolean };
  private readonly getPage: Call<HttpRequest, Page>;
  private tracker: CursorTracker | undefined;
  private base: Item;

  static async open(targets: Setting[], options: HttpSourceOptions, site: Site): Promise<Source> {
    return new HttpSource(targets, options, site, await site.guard('when sent'));
  }

  private constructor(
    targets: Setting[],
    private readonly options: HttpSourceOptions,
    private readonly site: Site,
    private readonly guard: Policy,
  ) {
    const language = site.language.with('$cursor', '$page', '$response');
    this.renderers = targets.map((target) => compileRequest(target, options, site, language));
    this.reads = { page: language.used.has('$page'), cursor: language.used.has('$cursor') };
    const compile = (setting: Setting | undefined): Expression | undefined => setting && language.expression(setting);
    this.expressions = {
      next: compile(options.paginate?.expression),
      while: compile(options.while),
      expect: compile(options.expect),
      cursor: compile(options.cursor),
    };
    if (options.state && !options.cursor)
      throw new UsageError('state needs a cursor: the field whose highest value to keep.', site.place);
    if (this.reads.cursor && !options.state && options.since === undefined)
      throw new UsageError('${$cursor} needs a state or a since.', site.place);
    site.run.input.consumes = options.state !== undefined;
    this.base = site.blank;
    this.getPage = guard((request, attempt) => this.fetchPage(request, attempt));
  }

  async read(outlet: Outlet): Promise<undefined> {
    const { state, since = '', cursorAscending = false, paginate, expect } = this.options;
    const { cursor } = this.expressions;
    if (state && cursor)
      this.tracker = new (await import('./cursor.ts')).CursorTracker(
        state,
        cursor,
        cursorAscending,
        this.reads.cursor ? undefined : { since: this.options.since },
        this.site,
      );
    this.base = this.site.blank.seeing({ $cursor: this.tracker?.saved ?? since });
    for (const render of this.renderers) {
      if (paginate || expect || needsWholeAnswer(this.site)) await this.readPages(render, outlet);
      else await this.stream(render(this.base), outlet);
      if (outlet.closed.reason) return;
    }
    if (this.tracker) this.tracker.isComplete = true;
  }

  async close(): Promise<void> {
    await this.tracker?.close();
  }

  private async stream(request: HttpRequest, outlet: Outlet): Promise<void> {
    let headers: IncomingHttpHeaders = {};
    const open = async (attempt: Attempt): Promise<Chunks> => {
      const answer = await send(request, attempt);
      headers = answer.headers;
      const body = new Lookahead(answer.body);
      const isDocument =
        Boolean(this.site.policy.retry) &&
        (headers['content-length'] !== undefined || contentTypeOf(answer).startsWith('application/json'));
      const head = await body.fillUntil(({ length }) => length > (isDocument ? HELD_BACK : 0));
      if (this.options.format !== 'lines') refuseWebPage(answer, head);
      return answer.status < 300 ? body : [];
    };
    const chunks = new Lookahead(resumable(open, this.guard, this.site, outlet));
    await chunks.fillUntil(({ length }) => length > 0);
    await this.emit(this.blocksOf(chunks, headers, request, 1), outlet);
  }

  private async readPages(render: (item: Item) => HttpRequest, outlet: Outlet): Promise<void> {
    const { paginate } = this.options;
    // Before the first page there is no token: null in a body, and nothing in a URL.
    const forToken = ($page: unknown): HttpRequest => ({
      ...render(this.base.seeing({ $page })),
      ...($page === null && { url: render(this.base.seeing({ $page: '' })).url }),
    });
    const pager = paginate && new Pager(paginate, this.expressions.next, forToken, this.reads.page);
    let request: HttpRequest | undefined = pager?.first() ?? render(this.base);
    for (let number = 1; request && !outlet.closed.reason; number++) {
      const asked: HttpRequest = request;
      const page = await callAsSource(this.getPage, asked, this.site, outlet).catch((error) =>
        fallbackDocument(error, this.site),
      );
      if (Buffer.isBuffer(page)) {
        // The pages from here on were not read.
        this.tracker?.holdBack();
        return this.emit(this.blocksOf([page], {}, asked, number, asFallback(this.options, page)), outlet);
      }
      const isEmpty = page.status >= 300 || /^(?:null|\{\s*\}|\[\s*\])?$/.test(page.bytes.trim());
      const blocks: Lines[] = [];
      if (!isEmpty)
        for await (const block of this.blocksOf([Buffer.from(page.bytes, 'latin1')], page.headers, asked, number))
          blocks.push(block);
      pager?.check(asked, blocks);
      const records = blocks.reduce((sum, block) => sum + recordsIn(block), 0);
      await this.emit(blocks, outlet);
      let seen: Item | undefined;
      const item = (): Item => (seen ??= this.pageAsItem(asked, page, pager?.token));
      if (this.expressions.while && !this.expressions.while.evaluate(item())) return;
      const answered: HttpRequest = page.url ? redirected(request, page.url) : request;
      request = pager?.next({
        request: answered,
        link: [page.headers.link ?? []].flat().join(', '),
        records,
        item,
        isNextWanted: this.expressions.while !== undefined,
      });
      // A limit further on gets the chance to spare the next request.
      await nextTurn();
    }
  }

  private async fetchPage(request: HttpRequest, attempt: Attempt): Promise<Page> {
    const answer = await send(request, attempt);
    const body = await readBody(answer);
    if (this.options.format !== 'lines') refuseWebPage(answer, body);
    const { 'set-cookie': _, ...headers } = answer.headers;
    const url = answer.request === request ? undefined : shownUrl(answer.request.url);
    const page = { status: answer.status, headers, url, bytes: body.toString('latin1') };
    const { expect } = this.expressions;
    const item = expect && this.pageAsItem(request, page, undefined);
    if (expect && item) checkExpectation(expect, item, request, item.scope.$response as Page);
    return page;
  }

  private pageAsItem(request: HttpRequest, { status, headers, bytes }: Page, $page: unknown): Item {
    const text = bodyAsText({ request, headers }, Buffer.from(bytes, 'latin1'), this.options.encoding);
    const json = toJson(text) ?? JSON.stringify(text);
    return this.base.with({ text: json }).seeing({ $page, $response: { status, headers, body: parse(json) } });
  }

  private blocksOf(
    chunks: Chunks,
    headers: IncomingHttpHeaders,
    request: HttpRequest,
    page: number,
    reading: ReadOptions = this.options,
  ): AsyncIterable<Lines> {
    const url = shownUrl(request.url);
    const origin: Origin = { name: url, meta: { url, page } };
    const format = formatOf(contentTypeOf({ headers })) ?? formatOfName(url.replace(/[?#].*/s, ''));
    const options = { ...reading, encoding: reading.encoding ?? charsetOf({ headers }) };
    return readRecords({ chunks, origin, impliedFormat: () => format }, options);
  }

  private async emit(blocks: AsyncIterable<Lines> | Lines[], outlet: Outlet): Promise<void> {
    for await (const block of blocks) {
      await outlet.emit(this.tracker ? batchOf(this.claimed(block, this.tracker)) : block);
      if (outlet.closed.reason) return;
    }
  }

  private claimed({ bytes, origin, numbers }: Lines, tracker: CursorTracker): Item[] {
    return decodeLines(bytes, origin).flatMap((text, index) => {
      origin.linesSeen = numbers?.[index] ?? (origin.linesSeen ?? 0) + 1;
      const json = toJson(text);
      const item = new Item(json ?? text, origin, origin.linesSeen, this.site.run.scope);
      return json === undefined ? tracker.claimBadLine(item) : (tracker.claim(item) ?? []);
    });
  }
}

function recordsIn({ numbers, bytes }: Lines): number {
  return numbers?.length ?? splitLines(bytes).filter((line) => line.trim()).length;
}
