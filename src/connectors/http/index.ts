import { UsageError } from '../../core/errors.ts';
import { didYouMean } from '../../core/nearest.ts';
import { choice, expression, headers, statuses, structure, text, textOf, toggle } from '../../core/option-types.ts';
import { optionType, type Setting, type Values } from '../../core/options.ts';
import { readOptions } from '../../formats/options.ts';
import { cacertOption } from '../authorities.ts';
import { defineSink, defineSource } from '../connector.ts';
import { stateOption } from '../file/index.ts';

export const requestOptions = {
  method: text({ argument: 'METHOD', help: 'HTTP method. GET by default; POST with a body, and for push.' }),
  header: headers({ short: 'H', aliases: ['headers'], help: 'A header. May be repeated.' }),
  body: structure({ argument: 'TEMPLATE', help: 'Request body. Values are escaped for its type.' }),
  expect: expression({ help: 'Fail unless this is true of $response (status, headers, body).' }),
  accept: statuses({ help: 'Statuses that are fine beside 2xx, such as 404,409.' }),
  cacert: cacertOption,
};
export type RequestOptions = Values<typeof requestOptions>;

export interface Pagination {
  kind: 'link' | 'next' | 'cursor' | 'page' | 'offset';
  /** The query parameter. Empty when only `${$page}` carries the token. */
  parameter: string;
  expression?: Setting;
}

const PAGINATIONS = {
  link: /^link()()$/,
  next: /^next():(.+)$/s,
  cursor: /^cursor:([^:]*):(.+)$/s,
  page: /^page:([^:]*)()$/,
  offset: /^offset:([^:]*)()$/,
};

const pagination = optionType<Pagination>({
  argument: 'HOW',
  schema: { type: 'string', pattern: '^(link$|next:|cursor:|page:|offset:)' },
  parse(setting) {
    const written = textOf(setting);
    for (const [kind, spelling] of Object.entries(PAGINATIONS)) {
      const [matched, parameter, value] = spelling.exec(written) ?? [];
      if (matched)
        return {
          kind: kind as Pagination['kind'],
          parameter,
          expression: value ? { value, place: setting.place } : undefined,
        };
    }
    const hint = didYouMean(written.split(':')[0], Object.keys(PAGINATIONS));
    throw new UsageError(`"${written}" is not link, next:EXPR, cursor:PARAM:EXPR, page:PARAM or offset:PARAM.${hint}`);
  },
});

const sourceOptions = {
  ...readOptions,
  ...requestOptions,
  paginate: pagination({
    help: 'How to get the next page: link, next:EXPR, cursor:PARAM:EXPR, page:PARAM or offset:PARAM.',
  }),
  while: expression({ needs: ['paginate'], help: 'Get the next page only while this is true of the page.' }),
  state: stateOption,
  cursor: expression({
    needs: ['state'],
    help: 'The value whose highest the state keeps. The URL reads it as ${$cursor}.',
  }),
  since: text({ argument: 'VALUE', help: 'The ${$cursor} of the first run.' }),
  cursorAscending: toggle({
    needs: ['cursor'],
    help: 'Records come oldest first, so the state may advance before the last page.',
  }),
};
export type HttpSourceOptions = Values<typeof sourceOptions>;

const isHttp = (target: string): boolean => /^https?:\/\//i.test(target);

export const httpSource = defineSource({
  name: 'HTTP',
  options: sourceOptions,
  accepts: isHttp,
  open: async (targets, options, site) => (await import('./source.ts')).HttpSource.open(targets, options, site),
});

export const httpSink = defineSink({
  name: 'HTTP',
  options: { ...requestOptions, format: choice(['json', 'ndjson'], { help: 'How a batch is sent.' }) },
  accepts: isHttp,
  open: async (target, options, site) =>
    (await import('./step.ts')).httpStep(target, { ...options, delivers: true }, site),
});
