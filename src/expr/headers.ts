import { Failure, UsageError } from '../core/errors.ts';
import { listOf, textOf } from '../core/option-types.ts';
import type { Setting } from '../core/options.ts';
import type { Item } from '../engine/item.ts';
import type { Language } from './language.ts';
import type { Template } from './template.ts';

/** From a mapping, or from `Name: value` texts. Names are fixed, so that data cannot add a header. */
export function compileHeaders(setting: Setting | undefined, language: Language): [name: string, value: Template][] {
  const pairs =
    setting?.entries ?? (setting ? listOf(setting).flatMap((part) => [...(part.entries ?? [splitHeader(part)])]) : []);
  return [...pairs].map(([name, value]) => {
    if (!/^[\w!#$%&'*+.^`|~-]+$/.test(name)) throw new UsageError(`"${name}" is not a header name.`, value.place);
    return [name, language.template(value)];
  });
}

function splitHeader(setting: Setting): [string, Setting] {
  const match = /^([^:=]+)[:=](.*)$/s.exec(textOf(setting));
  if (!match) throw new UsageError('a header is written "Name: value".', setting.place);
  return [match[1].trim(), { ...setting, value: match[2].trim() }];
}

/** Fills in a value that must stay one line. */
export function fillLine(template: Template, item: Item, what: string): string {
  const text = template.fill(item);
  if (/[\x00-\x08\x0a-\x1f\x7f]/.test(text)) {
    throw new Failure('template', `${what} would hold a line break or another control character.`);
  }
  return text;
}
