import { type AnyNode, type Options, Parser } from 'acorn';
import { UsageError } from '../core/errors.ts';

const OPTIONS: Options = { ecmaVersion: 2023, preserveParens: true };
const OPERATOR_WORDS = 'true|false|null|typeof|in|instanceof';

/** Fields are often named `class`, `default` or `new`, so each later parser knows fewer keywords. */
const PARSERS = [Parser, knowingOnly(`${OPERATOR_WORDS}|new`), knowingOnly(OPERATOR_WORDS)];

function knowingOnly(keywords: string): typeof Parser {
  return class extends Parser {
    keywords = new RegExp(`^(?:${keywords})$`);
    reservedWords = /^$/;
  };
}

/** Parses the expression at `start`, which must be followed by `closer`: a brace, or the end of the text. */
export function parseAt(source: string, start: number, closer: '}' | ''): { node: AnyNode; end: number } {
  let problem: string | undefined;
  for (const parser of PARSERS) {
    try {
      const node = parser.parseExpressionAt(source, start, OPTIONS);
      const rest = source.slice(node.end).trimStart();
      if (closer ? rest[0] === closer : rest === '') return { node, end: source.length - rest.length + closer.length };
      problem ??= rest ? `unexpected "${rest.slice(0, 20)}"${operatorHint(rest)}` : `"${closer}" is missing`;
    } catch (error) {
      const { message, pos } = error as SyntaxError & { pos: number };
      problem ??=
        pos >= source.trimEnd().length
          ? 'it ends too soon'
          : `${message.replace(/ \(\d+:\d+\)$/, '').toLowerCase()} at "${source.slice(pos, pos + 20)}"`;
    }
  }
  const jqHint = /^\s*\.[a-z]/i.test(source.slice(start)) ? ' A field is a bare name, without the leading dot.' : '';
  throw new UsageError(`cannot read ${source.trim() ? `\`${source}\`` : 'an empty expression'}: ${problem}.${jqHint}`);
}

function operatorHint(rest: string): string {
  const operator = { and: '&&', or: '||' }[rest.split(/\W/, 1)[0].toLowerCase()];
  return operator ? ` (write ${operator})` : '';
}

export function childNodes(node: AnyNode): AnyNode[] {
  return Object.values(node)
    .flat()
    .filter((child): child is AnyNode => typeof child?.type === 'string' && typeof child.start === 'number')
    .sort((a, b) => a.start - b.start);
}

export function unwrap(node: AnyNode): AnyNode {
  return node.type === 'ParenthesizedExpression' || node.type === 'ChainExpression' ? unwrap(node.expression) : node;
}

/** The key of `a.b`, `a["b"]`, `a[0]` or `{b: …}`, where the text alone gives it. */
export function staticKey(key: AnyNode, computed: boolean): string | undefined {
  if (key.type === 'Identifier') return computed ? undefined : key.name;
  return key.type === 'Literal' && ['string', 'number'].includes(typeof key.value) ? String(key.value) : undefined;
}

/** The names that a function's parameters and body declare. */
export function declaredIn(node: AnyNode): string[] {
  if (
    node.type === 'ArrowFunctionExpression' ||
    node.type === 'FunctionExpression' ||
    node.type === 'FunctionDeclaration'
  ) {
    return [...node.params.flatMap(boundBy), ...declaredInBody(node.body)];
  }
  return [];
}

function declaredInBody(node: AnyNode): string[] {
  if (node.type === 'VariableDeclarator' || node.type === 'FunctionDeclaration') return node.id ? boundBy(node.id) : [];
  if (node.type.endsWith('FunctionExpression')) return [];
  const caught = node.type === 'CatchClause' && node.param ? boundBy(node.param) : [];
  return [...caught, ...childNodes(node).flatMap(declaredInBody)];
}

function isReserved(name: string): boolean {
  try {
    return !Parser.parse(`var ${name}`, OPTIONS);
  } catch {
    return true;
  }
}

function boundBy(pattern: AnyNode): string[] {
  if (pattern.type === 'Identifier') {
    if (isReserved(pattern.name))
      throw new UsageError(`"${pattern.name}" can be a field, but not a function's variable. Choose another name.`);
    return [pattern.name];
  }
  if (pattern.type === 'AssignmentPattern') return boundBy(pattern.left);
  return pattern.type === 'Property' ? boundBy(pattern.value) : childNodes(pattern).flatMap(boundBy);
}
