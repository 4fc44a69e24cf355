import type { AnyNode } from 'acorn';
import { placed } from '../core/options.ts';
import type { Path } from '../core/path.ts';
import type { Item } from '../engine/item.ts';
import { jsonAt } from '../json/text.ts';
import type { Json } from '../json/values.ts';
import { expressionFailure, LazyVariable, runtime } from './runtime.ts';
import { staticKey, unwrap } from './syntax.ts';
import { memberCode, type Reader, Translator } from './translate.ts';
import type { Sighting } from './watch.ts';

/** Where an expression stands, and so what its names mean. */
export interface Surroundings {
  place: string;
  variables: ReadonlySet<string>;
  sighting?(path: Path): Sighting;
  /** Told of each variable that the expression reads. */
  onVariable?(name: string): void;
}

const NO_READER: Reader = { field: () => '', variable: () => '', meta: () => '', call: undefined };

export class Expression {
  private compiled: ((item: Item) => unknown) | undefined;
  private named: { path: Path | undefined } | undefined;

  constructor(
    readonly node: AnyNode,
    private readonly text: string,
    private readonly surroundings: Surroundings,
  ) {}

  get source(): string {
    return this.text.slice(this.node.start, this.node.end);
  }

  /** The field that it names, if it is nothing more than that. */
  get path(): Path | undefined {
    this.named ??= { path: new Translator(this.text, this.surroundings.variables, NO_READER).pathOf(this.node) };
    return this.named.path;
  }

  /** Its keys and values, if it is an object with all its keys written out. */
  get members(): [key: string, value: Expression][] | undefined {
    const node = unwrap(this.node);
    if (node.type !== 'ObjectExpression') return undefined;
    const members = new Map<string, Expression>();
    for (const property of node.properties) {
      const key = property.type === 'Property' ? staticKey(property.key, property.computed) : undefined;
      if (property.type !== 'Property' || key === undefined) return undefined;
      members.set(key, this.part(property.value));
    }
    return [...members];
  }

  /** Its elements, if it is a list that is written out. */
  get elements(): Expression[] | undefined {
    const node = unwrap(this.node);
    if (node.type !== 'ArrayExpression' || node.elements.some((element) => element?.type === 'SpreadElement'))
      return undefined;
    return node.elements.flatMap((element) => (element ? this.part(element) : []));
  }

  part(node: AnyNode): Expression {
    return new Expression(node, this.text, this.surroundings);
  }

  code(reader: Reader): string {
    const { place, variables } = this.surroundings;
    return placed(place, () => `(${new Translator(this.text, variables, reader).code(this.node)})`);
  }

  /** The variables that it reads, and whether it reads the record. Throws for what cannot be translated. */
  inspect(): { variables: Set<string>; readsRecord: boolean } {
    const found = { variables: new Set<string>(), readsRecord: false };
    const readRecord = (): string => {
      found.readsRecord = true;
      return '';
    };
    const variable = (name: string): string => {
      found.variables.add(name);
      this.surroundings.onVariable?.(name);
      return '';
    };
    this.code({ field: readRecord, meta: readRecord, variable });
    return found;
  }

  evaluate(item: Item): unknown {
    this.compiled ??= this.compile();
    try {
      return this.compiled(item);
    } catch (error) {
      throw error instanceof LazyVariable ? error : expressionFailure(error);
    }
  }

  /** `call` supplies functions that only this use knows. */
  compile(call?: Reader['call']): (item: Item) => unknown {
    const sightings: Sighting[] = [];
    const code = this.code({
      call,
      meta: () => '$$item.meta',
      variable: (name) => `$$.variable($$item.scope, "${name}")`,
      field: (path) => {
        const read = path.reduce(memberCode, '$$item.value');
        const sighting = path.length > 0 && this.surroundings.sighting?.(path);
        return sighting ? `$$note(${sightings.push(sighting) - 1}, ${read}, $$item)` : `(${read})`;
      },
    });
    const note = (index: number, value: unknown, item: Item): unknown => {
      if (value === undefined) sightings[index].sample ??= item.text;
      else sightings[index].seen = true;
      return value;
    };
    return new Function('$$', '$$note', `return ($$item) => ${code}`)(runtime, note);
  }

  /** The field that it only copies, as the record spells it. */
  copied(item: Item): Json | undefined {
    return this.path && jsonAt(item.text, this.path);
  }
}
