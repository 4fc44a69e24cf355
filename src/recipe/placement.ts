import type { Item } from '../engine/item.ts';
import { fieldSetter } from '../fuse/fusion.ts';
import type { Json } from '../json/values.ts';
import { parse } from '../json/values.ts';
import { wrappedResult } from '../json/wrapped.ts';
import type { Compiled } from './compile.ts';
import type { Product } from './produce.ts';
/** Puts a product into a variable, into a field, or in place of the record. */
export function placer({ options: { name, as }, step }: Compiled): (item: Item, product: Product) => Item[] {
  const into = as ?? (step.kind === 'pure' ? step.into : undefined);
  const setField = into && fieldSetter(into);
  const put = (item: Item, result: Json | undefined): Item => {
    if (name !== undefined)
      return item.with({ scope: { ...item.scope, [name]: result === undefined ? undefined : parse(result) }, result });
    if (result === undefined) return item;
    const text = setField ? setField(item, result) : result;
    return item.with({ text, result: text });
  };
  // A pure step that gives records has already put its elements into their field.
  const keepsRecords = name === undefined && (!as || step.kind === 'pure');
  return (item, product) => {
    if (!Array.isArray(product)) return [put(item, product)];
    return keepsRecords ? product : product.map((output) => put(output.with({ text: item.text }), output.result));
  };
}

export function wrapped(item: Item, product: Product): Product {
  if (!Array.isArray(product)) return wrappedResult(product ?? item.text);
  return product.map((output) => {
    const text = wrappedResult(output.result ?? output.text);
    return output.with({ text, result: text });
  });
}
