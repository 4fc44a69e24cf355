import { percentEncoded } from '../core/text.ts';
import type { Item } from '../engine/item.ts';
import { textOfValue } from '../json/values.ts';
import type { Language } from './language.ts';
import type { Template } from './template.ts';

/** Data becomes part of one file name, so it cannot leave the folder. Inputs may be whole paths. */
export function compilePath(template: Template, language: Language): (item: Item) => string {
  const trusted = template.holes.map((hole) => language.isConstant(hole));
  return (item) =>
    template.fill(item, (value, index) => (trusted[index] ? textOfValue(value) : fileName(textOfValue(value))));
}

function fileName(text: string): string {
  return text.replace(/^\.|[%/\\\x00-\x1f\x7f]/g, percentEncoded) || '_empty_';
}
