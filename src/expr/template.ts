import { Failure } from '../core/errors.ts';
import type { Item } from '../engine/item.ts';
import { type Json, stringify, textOfValue } from '../json/values.ts';
import { Expression, type Surroundings } from './expression.ts';
import { runtime } from './runtime.ts';
import { parseAt } from './syntax.ts';
import { nearestField } from './watch.ts';

/** Text with `${EXPR}` in it. There is one more literal than there are holes. */
export class Template {
  readonly literals: string[] = [''];
  readonly holes: Expression[] = [];

  constructor(
    readonly source: string,
    surroundings: Surroundings,
  ) {
    const opening = /\$?\$\{/g;
    let position = 0;
    for (let match = opening.exec(source); match; match = opening.exec(source)) {
      this.literals[this.holes.length] += source.slice(position, match.index);
      if (match[0] === '$${') {
        this.literals[this.holes.length] += '${';
      } else {
        const { node, end } = parseAt(source, opening.lastIndex, '}');
        this.holes.push(new Expression(node, source, surroundings));
        this.literals.push('');
        opening.lastIndex = end;
      }
      position = opening.lastIndex;
    }
    this.literals[this.holes.length] += source.slice(position);
  }

  /** It is one expression and nothing else, and so keeps that expression's type. */
  get isWhole(): boolean {
    return this.holes.length === 1 && this.literals[0] === '' && this.literals[1] === '';
  }

  holeValue(index: number, item: Item): unknown {
    const hole = this.holes[index];
    const value = hole.evaluate(item);
    if (value !== undefined) return value;
    const hint = hole.path && nearestField(item.text, hole.path);
    if (hint) throw new Failure('template', `\${${hole.source}} is undefined.${hint}`);
    return runtime.defined(value, hole.source);
  }

  /** Fills it in. `write` turns each value into text that is safe at that place. */
  fill(item: Item, write: (value: unknown, index: number) => string = textOfValue): string {
    let text = this.literals[0];
    for (let index = 0; index < this.holes.length; index++) {
      text += write(this.holeValue(index, item), index) + this.literals[index + 1];
    }
    return text;
  }

  value(item: Item): unknown {
    return this.isWhole ? this.holeValue(0, item) : this.fill(item);
  }

  json(item: Item): Json {
    return (this.isWhole ? this.holes[0].copied(item) : undefined) ?? stringify(this.value(item)) ?? 'null';
  }

  /** An expression with the same value. */
  toExpression(): string {
    if (this.isWhole) return `(${this.holes[0].source})`;
    const parts = this.holes.flatMap((hole, index) => [hole.source, JSON.stringify(this.literals[index + 1])]);
    return `$$template(${[JSON.stringify(this.literals[0]), ...parts].join(', ')})`;
  }
}
