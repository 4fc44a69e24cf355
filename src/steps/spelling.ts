import type { AnyNode, Property, SpreadElement } from 'acorn';
import type { Expression } from '../expr/expression.ts';
import { staticKey, unwrap } from '../expr/syntax.ts';
import type { RowCode } from '../fuse/row-code.ts';

/** Code for an expression's value as JSON text. What it only copies, chooses or spreads keeps its spelling. */
export function spelledJson(row: RowCode, expression: Expression): string {
  const json = (part: AnyNode): string => spelledJson(row, expression.part(part));
  const value = (part: AnyNode): string => row.value(expression.part(part));
  const member = (property: Property | SpreadElement): string => {
    if (property.type === 'SpreadElement') return `...$$.membersOf(${json(property.argument)})`;
    const key = staticKey(property.key, property.computed);
    return `[${key === undefined ? `String(${value(property.key)})` : JSON.stringify(key)}, ${json(property.value)}]`;
  };
  const node = unwrap(expression.node);
  const { elements } = expression;
  if (elements) return `$$.arrayOf([${elements.map((element) => spelledJson(row, element))}])`;
  if (node.type === 'ObjectExpression') return `$$library.objectOf(new Map([${node.properties.map(member)}]))`;
  if (node.type === 'ConditionalExpression')
    return `(${value(node.test)} ? ${json(node.consequent)} : ${json(node.alternate)})`;
  if (node.type === 'LogicalExpression' && node.operator !== '&&' && expression.part(node.left).path)
    return `(${value(node.left)}${node.operator === '??' ? ' != null' : ''} ? ${json(node.left)} : ${json(node.right)})`;
  return row.json(expression);
}
