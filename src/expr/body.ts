import type { Setting } from '../core/options.ts';
import type { Item } from '../engine/item.ts';
import { stringify, textOfValue } from '../json/values.ts';
import type { Language } from './language.ts';
import type { Template } from './template.ts';

export interface Body {
  contentType: string;
  fill(item: Item): string;
}

export const JSON_TYPE = 'application/json';
const FORM_TYPE = 'application/x-www-form-urlencoded';

/** A request body in which each value is escaped for the body's type. */
export function compileBody(setting: Setting, language: Language, givenType: string | undefined): Body {
  if (typeof setting.value !== 'string') {
    const json = language.structure(setting);
    if (!givenType?.includes(FORM_TYPE)) return { contentType: JSON_TYPE, fill: json };
    const fields = [...(setting.entries ?? [])].map(([name, entry]) => [name, language.template(entry)] as const);
    const fill = (item: Item): string =>
      `${new URLSearchParams(fields.map(([name, value]): [string, string] => [name, value.fill(item)]))}`;
    return { contentType: FORM_TYPE, fill };
  }
  const template = language.template(setting);
  const contentType = givenType ?? impliedType(template);
  if (/json/i.test(contentType)) return { contentType, fill: jsonFiller(template) };
  const write = template.isWhole ? textOfValue : escaperFor(contentType);
  return { contentType, fill: (item) => template.fill(item, write) };
}

function impliedType(template: Template): string {
  const [start] = template.literals;
  if (template.isWhole || /^\s*[[{"]/.test(start)) return JSON_TYPE;
  if (/^\s*</.test(start)) return 'application/xml';
  return /^[\w.[\]-]+=/.test(start) ? FORM_TYPE : 'text/plain; charset=utf-8';
}

function escaperFor(contentType: string): (value: unknown) => string {
  if (contentType.includes(FORM_TYPE)) return (value) => encodeURIComponent(textOfValue(value).toWellFormed());
  if (/xml|html/i.test(contentType))
    return (value) => textOfValue(value).replace(/[<>&"']/g, (sign) => `&#${sign.charCodeAt(0)};`);
  return textOfValue;
}

/** Inside quotes a value becomes part of that string. Outside them it is a JSON value of its own. */
export function jsonFiller(template: Template): (item: Item) => string {
  if (template.source === '${$}') return (item) => item.text;
  let quotes = 0;
  const writers = template.holes.map((hole, index): ((value: unknown, item: Item) => string) => {
    quotes += template.literals[index].replace(/\\./gs, '').split('"').length - 1;
    if (quotes % 2 === 1) return (value) => JSON.stringify(textOfValue(value)).slice(1, -1);
    return /^JSON\.stringify\([^()]*\)$/.test(hole.source)
      ? textOfValue
      : (value, item) => hole.copied(item) ?? stringify(value) ?? 'null';
  });
  return (item) => template.fill(item, (value, index) => writers[index](value, item));
}
