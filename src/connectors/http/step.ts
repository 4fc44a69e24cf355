import type { Setting } from '../../core/options.ts';
import { shownUrl } from '../../core/secrets.ts';
import { linesOfList } from '../../engine/batching.ts';
import type { Item } from '../../engine/item.ts';
import { type Body, JSON_TYPE } from '../../expr/body.ts';
import { withLazyVariables } from '../../expr/runtime.ts';
import { jsonAt, objectOf } from '../../json/text.ts';
import { parse } from '../../json/values.ts';
import type { CallStep, Performer, Site } from '../connector.ts';
import { readBody, send } from './client.ts';
import type { RequestOptions } from './index.ts';
import { compileRequest, type HttpRequest } from './request.ts';
import { bodyAsJson, checkExpectation, type Response, refuseWebPage } from './response.ts';

/** `full` asks for status, headers and body instead of the body alone. */
type CallRequest = HttpRequest & { full?: boolean };

const RECORD: Body = { contentType: JSON_TYPE, fill: (item) => item.text };
const NDJSON_TYPE = 'application/x-ndjson';

export function httpStep(
  target: Setting,
  options: RequestOptions & { delivers?: boolean; format?: string },
  site: Site,
): CallStep<CallRequest> {
  const { delivers, format } = options;
  const linesOf = (item: Item): string => (site.batched ? linesOfList(item) : `${item.text}\n`);
  const record = format === 'ndjson' ? { contentType: NDJSON_TYPE, fill: linesOf } : RECORD;
  // A batch that went nowhere would be a strange call, so it is the body unless the URL uses it.
  const sendsBatch = site.batched && !options.body && site.language.isConstantStructure(target);
  const render = compileRequest(target, options, site, site.language, delivers || sendsBatch ? record : undefined);
  const perform = site.locate('http', performHttp);
  const expectation = options.expect && site.language.with('$response').expression(options.expect);
  const checked: Performer<CallRequest> = async (request, attempt) => {
    const json = (await perform({ ...request, full: true }, attempt)) ?? '{}';
    if (expectation)
      await withLazyVariables(() => checkExpectation(expectation, attempt.item, request, parse(json) as Response));
    return delivers ? undefined : jsonAt(json, ['body']);
  };
  return {
    kind: 'call',
    render: (item) => Object.assign(render(item), { delivers }),
    call: expectation ? checked : perform,
    delivers,
    begins: 'when sent',
    preview: ({ method, url, headers, body }) =>
      delivers || !['GET', 'HEAD'].includes(method) ? { method, url: shownUrl(url), headers, body } : undefined,
  };
}

export const performHttp: Performer<CallRequest> = async (request, attempt) => {
  const answer = await send(request, attempt);
  const body = await readBody(answer);
  if (body.length > 0) refuseWebPage(answer, body);
  if (!request.full) return request.delivers ? undefined : bodyAsJson(answer, body);
  return objectOf([
    ['status', String(answer.status)],
    ['headers', JSON.stringify(answer.headers)],
    ['body', bodyAsJson(answer, body)],
  ]);
};
