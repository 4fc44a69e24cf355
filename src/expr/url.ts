import { Failure } from '../core/errors.ts';
import type { Item } from '../engine/item.ts';
import { textOfValue } from '../json/values.ts';
import type { Template } from './template.ts';

/** Values are percent-encoded, except one that starts the URL. */
export function fillUrl(template: Template, item: Item): string {
  const { literals, holes } = template;
  return template.fill(item, (value, index) => {
    const text = textOfValue(value);
    const before = literals.slice(0, index + 1).join('x');
    if (before === '') return text;
    if (/^\w+:\/\/$/.test(before) && /^[\w.-]+:\d+$/.test(text)) return text;
    // Servers resolve dots however they are encoded, and an empty segment would name the whole collection.
    const isSegment = /^[^?#]*\/$/.test(before) && /^(?:[/?#]|$)/.test(literals[index + 1]);
    if (isSegment && /^\.{0,2}$/.test(text)) {
      throw new Failure('template', `\${${holes[index].source}} is "${text}", which would change the URL's path.`);
    }
    return encodeURIComponent(text.toWellFormed());
  });
}
