/** Rewrites an expression as JavaScript in which names are fields, missing fields are harmless and numbers exact. */
import type { AnyNode, CallExpression, MemberExpression } from 'acorn';
import { UsageError } from '../core/errors.ts';
import { didYouMean } from '../core/nearest.ts';
import type { Path } from '../core/path.ts';
import { ExactNumber, toNumeric } from '../json/exact.ts';
import { builtIns } from './built-ins.ts';
import { helpers } from './helpers.ts';
import { childNodes, declaredIn, staticKey, unwrap } from './syntax.ts';

/** Gives the code that reads from a record, which may be bytes in a block or a parsed value. */
export interface Reader {
  field(path: Path): string;
  variable(name: string): string;
  meta(): string;
  /** Code for a call of a function that only this place knows, such as `sum`. */
  call?(name: string, argumentNodes: AnyNode[]): string | undefined;
  /** The names of those functions. */
  functions?: string[];
}

const CONSTANTS = new Set(['undefined', 'NaN', 'Infinity']);
const GLOBALS = new Set(
  `Array BigInt Boolean Buffer Date Error Intl JSON Map Math Number Object RegExp Set String URL URLSearchParams atob
  btoa decodeURI decodeURIComponent encodeURI encodeURIComponent isFinite isNaN parseFloat parseInt`.split(/\s+/),
);
const TAKES_FUNCTION = new Set(['map', 'filter', 'flatMap', 'some', 'every', 'find']);
const CHANGES_LIST = new Set(['sort', 'reverse', 'pop', 'shift', 'splice', 'push', 'unshift', 'fill']);
const OPERATORS: Record<string, string> = {
  '==': '$$.equal',
  '!=': '!$$.equal',
  '===': '$$.strictEqual',
  '!==': '!$$.strictEqual',
  '<': '$$.less',
  '<=': '$$.atMost',
  '>': '$$.greater',
  '>=': '$$.atLeast',
  '+': '$$.add',
  '-': '$$.subtract',
  '*': '$$.multiply',
  '/': '$$.divide',
  '%': '$$.remainder',
};

/** Code that reads one key of a value which may be missing. */
export function memberCode(holder: string, key: string): string {
  const quoted = JSON.stringify(key);
  return key in Object.prototype ? `$$.member(${holder}, ${quoted})` : `${holder}?.[${quoted}]`;
}

const builtIn = (name: string): string => (Object.hasOwn(builtIns, name) ? `$$.builtIns["${name}"]` : name);

export class Translator {
  constructor(
    private readonly source: string,
    private readonly variables: ReadonlySet<string>,
    private readonly reader: Reader,
    private readonly locals: ReadonlySet<string> = new Set(),
  ) {}

  /** The field that a node names, if it is nothing more than that. */
  pathOf(wrapped: AnyNode): Path | undefined {
    const node = unwrap(wrapped);
    if (node.type === 'ThisExpression') return ['this'];
    if (node.type === 'Identifier') {
      if (this.isBound(node.name) || CONSTANTS.has(node.name) || ['$env', '$meta'].includes(node.name))
        return undefined;
      return node.name === '$' || node.name === '$body' ? [] : [node.name];
    }
    if (node.type !== 'MemberExpression' || this.isGlobalMember(node)) return undefined;
    const key = staticKey(node.property, node.computed);
    const holder = this.pathOf(node.object);
    return holder && key !== undefined ? [...holder, key] : undefined;
  }

  code(node: AnyNode): string {
    const path = this.pathOf(node);
    if (path) return this.reader.field(path);
    this.refuseMisreading(node);
    switch (node.type) {
      case 'Identifier':
        return this.name(node.name);
      case 'Literal': {
        const exact = typeof node.value === 'number' && toNumeric(node.raw);
        return exact instanceof ExactNumber ? `$$.exact("${exact}")` : this.spliced(node);
      }
      case 'MemberExpression':
        return this.member(node);
      case 'CallExpression':
        return this.call(node);
      case 'NewExpression':
        return `new (${this.callee(node.callee).replace(/^Set$/, builtIn)})(${this.list(node.arguments)})`;
      case 'BinaryExpression':
        if (node.operator === 'instanceof') return `${this.code(node.left)} instanceof ${this.callee(node.right)}`;
        if (node.operator === 'in') return `$$.member(${this.code(node.right)}, ${this.code(node.left)}) !== undefined`;
        return node.operator in OPERATORS
          ? `${OPERATORS[node.operator]}(${this.list([node.left, node.right])})`
          : this.spliced(node);
      case 'UnaryExpression':
        if (node.operator === 'delete') return `delete ${this.target(node.argument)}`;
        if (node.operator === 'typeof') return `$$.typeOf(${this.code(node.argument)})`;
        if (node.operator === '+') return `${builtIn('Number')}(${this.code(node.argument)})`;
        return node.operator === '-' ? `$$.negate(${this.code(node.argument)})` : this.spliced(node);
      case 'AssignmentExpression': {
        const [target, value] = [this.target(node.left), this.code(node.right)];
        const exact = OPERATORS[node.operator.slice(0, -1)];
        return exact ? `${target} = ${exact}(${target}, ${value})` : `${target} ${node.operator} ${value}`;
      }
      case 'UpdateExpression':
        return node.prefix ? node.operator + this.target(node.argument) : this.target(node.argument) + node.operator;
      case 'Property': {
        if (node.method || node.kind !== 'init') throw new UsageError('an object here holds values, not methods.');
        // A computed key makes `__proto__` an ordinary one.
        const key = node.computed ? this.code(node.key) : JSON.stringify(staticKey(node.key, false));
        return `[${key}]: ${this.code(node.value)}`;
      }
      case 'ArrowFunctionExpression':
      case 'FunctionExpression':
      case 'FunctionDeclaration': {
        const locals = new Set([...this.locals, ...declaredIn(node)]);
        return new Translator(this.source, this.variables, this.reader, locals).spliced(node);
      }
      default:
        return this.spliced(node);
    }
  }

  /** JavaScript that is valid, but never what was meant. */
  private refuseMisreading(node: AnyNode): void {
    const text = this.spelled(node);
    if (node.type === 'ImportExpression') throw new UsageError('an expression cannot import. Use --module for that.');
    if (node.type === 'SequenceExpression' && this.locals.size === 0)
      throw new UsageError(`only the last of ${text} would count. For all of them, write [${text}].`);
    if (/^(?:0\d+|\d{4}-\d\d-\d\d)$/.test(text))
      throw new UsageError(
        `${text} would be read as another number. For text, write "${text}" (in YAML, '"${text}"').`,
      );
  }

  private isBound(name: string): boolean {
    return this.locals.has(name) || this.variables.has(name);
  }

  /** A CSV column may be named `Date` or `URL`, so these are built-ins only where they are used as such. */
  private isGlobal(node: AnyNode): node is AnyNode & { type: 'Identifier' } {
    return node.type === 'Identifier' && GLOBALS.has(node.name) && !this.isBound(node.name);
  }

  private isGlobalMember({ object, property, computed }: MemberExpression): boolean {
    const key = staticKey(property, computed);
    if (!this.isGlobal(object) || key === undefined || key === 'name' || key === 'length') return false;
    const own = Object.getOwnPropertyNames(Reflect.get(globalThis, object.name));
    if (object.name === 'Math' && !own.includes(key))
      throw new UsageError(`there is no Math.${key}.${didYouMean(key, own)}`);
    return own.includes(key);
  }

  private name(name: string): string {
    if (this.locals.has(name) || CONSTANTS.has(name)) return name;
    if (this.variables.has(name)) return this.reader.variable(name);
    return name === '$env' ? 'globalThis.process.env' : this.reader.meta();
  }

  private member(node: MemberExpression): string {
    const key = staticKey(node.property, node.computed);
    if (this.isGlobalMember(node)) return builtIn(`${this.spelled(node.object)}.${key}`);
    const holder = `(${this.code(node.object)})`;
    return key === undefined ? `$$.member(${holder}, ${this.code(node.property)})` : memberCode(holder, key);
  }

  private call({ callee, arguments: given }: CallExpression): string {
    if (callee.type === 'Identifier' && callee.name === '$$template') {
      const parts = given.map(
        (part) => `$$.text($$.defined(${this.code(part)}, ${JSON.stringify(this.spelled(part))}))`,
      );
      return `(${parts.join(' + ')})`;
    }
    if (callee.type === 'Identifier' && !this.locals.has(callee.name)) {
      return this.reader.call?.(callee.name, given) ?? `${this.function(callee.name)}(${this.list(given)})`;
    }
    if (callee.type !== 'MemberExpression' || this.isGlobalMember(callee))
      return `${this.code(callee)}(${this.list(given)})`;
    const method = staticKey(callee.property, callee.computed);
    let holder = `(${this.code(callee.object)})`;
    if (method === undefined) return `${holder}?.[${this.code(callee.property)}](${this.list(given)})`;
    if (method === 'includes' || method === 'indexOf') return `$$.search(${holder}, "${method}", ${this.list(given)})`;
    if (CHANGES_LIST.has(method) && !this.isLocal(callee.object)) holder = `$$.copy${holder}`;
    const passesGlobal = TAKES_FUNCTION.has(method) && given.length === 1 && this.isGlobal(given[0]);
    const list = passesGlobal ? `(value) => ${this.function(this.spelled(given[0]))}(value)` : this.list(given);
    return `${holder}?.[${JSON.stringify(method)}](${list})`;
  }

  private function(name: string): string {
    if (Object.hasOwn(helpers, name)) return `$$.helpers.${name}`;
    if (GLOBALS.has(name)) return builtIn(name);
    const { functions } = this.reader;
    const hint = didYouMean(name, [...(functions ?? []), ...Object.keys(helpers), ...GLOBALS]);
    throw new UsageError(
      `${name}() is not a function.${functions ? ` The totals are ${functions.join(', ')}.` : ''}${hint}`,
    );
  }

  private callee(node: AnyNode): string {
    return this.isGlobal(node) ? node.name : this.code(node);
  }

  private isLocal(node: AnyNode): boolean {
    if (node.type === 'MemberExpression') return this.isLocal(node.object);
    return node.type === 'Identifier' && this.locals.has(node.name);
  }

  /** The left of an assignment, which only a function's own names may be. */
  private target(node: AnyNode): string {
    if (!this.isLocal(node)) {
      throw new UsageError(`an expression cannot change ${this.spelled(node)}. Compare with ==, or use set or omit.`);
    }
    if (node.type !== 'MemberExpression') return this.spelled(node);
    return `${this.target(node.object)}[${node.computed ? this.code(node.property) : `"${this.spelled(node.property)}"`}]`;
  }

  private list(nodes: AnyNode[]): string {
    return nodes.map((node) => this.code(node)).join(', ');
  }

  private spelled(node: AnyNode): string {
    return this.source.slice(node.start, node.end);
  }

  /** The node's own text, with its children translated. */
  private spliced(node: AnyNode): string {
    let code = '';
    let position = node.start;
    for (const child of childNodes(node)) {
      code += this.source.slice(position, child.start) + this.code(child);
      position = child.end;
    }
    return code + this.source.slice(position, node.end);
  }
}
