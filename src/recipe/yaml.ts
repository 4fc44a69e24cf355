import { readFileSync, statSync } from 'node:fs';
import {
  isAlias,
  isMap,
  isScalar,
  isSeq,
  LineCounter,
  type ParsedNode,
  parseDocument,
  type Scalar,
  type YAMLError,
} from 'yaml';
import { causeOf, UsageError } from '../core/errors.ts';
import { limits, pastLimit } from '../core/limits.ts';
import type { Setting } from '../core/options.ts';
import { ExactNumber, numberText } from '../json/exact.ts';

const DEEPEST = 200;
const KNOWN_TAG = /^tag:yaml\.org,2002:(?:str|int|float|bool|null|map|seq)$/;
const QUOTED_OR_COMMENT = /("(?:[^"\\]|\\.)*"|'[^']*')|\s#\s.*/g;

export function readRecipeText(path: string): string {
  try {
    if (statSync(path).size > limits.maxRecipe) throw pastLimit('maxRecipe', 'its size');
    return new TextDecoder('utf-8', { fatal: true }).decode(readFileSync(path));
  } catch (error) {
    throw new UsageError(
      `cannot read ${path}: ${error instanceof TypeError ? 'its encoding is not UTF-8. Save it as UTF-8.' : causeOf(error)}`,
    );
  }
}

/** YAML as settings, each with its place. What YAML would silently misread is refused. */
export function parseYaml(text: string, name: string): Setting {
  const lineCounter = new LineCounter();
  const placeAt = (offset: number): string => {
    const { line, col } = lineCounter.linePos(offset);
    return `${name}:${line}:${col}`;
  };
  // The library's own check for repeated keys takes quadratic time.
  const document = parseDocument(text, { lineCounter, prettyErrors: false, uniqueKeys: false });
  const [error] = document.errors;
  if (error) throw new UsageError(explain(error, text), placeAt(error.pos[0]));
  return new Converter(text, placeAt).convert(document.contents, 0, 0, false);
}

function explain({ code, message, pos }: YAMLError, text: string): string {
  if (code === 'MULTIPLE_DOCS') return 'a recipe is one YAML document. Remove the second ---.';
  if (code === 'TAB_AS_INDENT') return 'YAML cannot be indented with tabs. Use spaces.';
  const line = text.slice(text.lastIndexOf('\n', pos[0] - 1) + 1).split('\n', 1)[0];
  const mayBeText = /: .*(?:[{[*&!?|>"'`%@]|: |-\s*$)/.test(line);
  return `${message.replace(/\.?$/, '.')}${mayBeText ? " If this value is an expression or a template, put it in 'quotes'." : ''}`;
}

class Converter {
  private fromAliases = 0;
  private readonly anchors = new Map<string, ParsedNode>();

  constructor(
    private readonly text: string,
    private readonly placeAt: (offset: number) => string,
  ) {}

  /** `offset` is where a missing node would have stood. */
  convert(node: ParsedNode | null, offset: number, depth: number, inAlias: boolean): Setting {
    const place = this.placeAt(node?.range[0] ?? offset);
    if (!node) return { value: null, place };
    if (inAlias && ++this.fromAliases > limits.maxAliases)
      throw new UsageError(pastLimit('maxAliases', 'what aliases add').message, place);
    if (depth > DEEPEST)
      throw new UsageError(`this is nested more than ${DEEPEST} deep, or an alias contains itself.`, place);
    if (isAlias(node)) {
      const target = this.anchors.get(node.source);
      if (!target) throw new UsageError(`YAML reads *${node.source} as an alias. Put the value in 'quotes'.`, place);
      return this.convert(target, offset, depth + 1, true);
    }
    if (node.anchor?.startsWith('&') || (node.tag && !KNOWN_TAG.test(node.tag))) {
      throw new UsageError(
        `YAML takes the ${node.tag ? '!' : '&'} before this value for its own. Put the whole value in 'quotes'.`,
        place,
      );
    }
    if (node.anchor && !inAlias) this.anchors.set(node.anchor, node);
    if (isScalar(node)) return this.scalar(node, place);
    const flowText = node.flow
      ? this.text.slice(node.range[0], node.range[1]).replace(QUOTED_OR_COMMENT, '$1')
      : undefined;
    const inner = (child: unknown, at: number): Setting =>
      this.convert(child as ParsedNode | null, at, depth + 1, inAlias);
    if (isSeq(node)) {
      const items = node.items.map((item) => inner(item, node.range[0]));
      return { value: items.map((item) => item.value), place, items, flowText };
    }
    const entries = new Map<string, Setting>();
    const merged: [string, Setting][] = [];
    for (const pair of isMap(node) ? node.items : []) {
      const key = inner(pair.key, node.range[0]);
      const setting = { ...inner(pair.value, pair.key?.range[0] ?? offset), keyPlace: key.place };
      const name = key.flowText ?? String(key.value);
      // YAML also splits `{a: f(x, y), b: g(x, y)}` at the commas of its calls, into keys without values.
      if (entries.has(name) && pair.value) throw new UsageError(`"${name}" is given twice.`, key.place);
      if (name === '<<' && !key.quoted)
        merged.push(...(setting.items ?? [setting]).flatMap((part) => [...(part.entries ?? [])]));
      else entries.set(name, setting);
    }
    for (const [name, setting] of merged) if (!entries.has(name)) entries.set(name, setting);
    return {
      value: Object.fromEntries([...entries].map(([name, { value }]) => [name, value])),
      place,
      entries,
      flowText,
    };
  }

  private scalar({ value, source, type, range }: Scalar.Parsed, place: string): Setting {
    if (type !== 'PLAIN') return { value, place, quoted: type?.startsWith('QUOTE') };
    // A comment is `# words`. A sign that is glued to a word, or stands alone, was meant as text.
    const after = this.text.slice(range[1], range[1] + 200);
    const mayBeText = typeof value === 'string' || value === null;
    const isInQuotes = /^[ \t]*#/.test(after) && source.split('"').length % 2 === 0;
    if (isInQuotes || (mayBeText && /^[ \t]*#(?:[^\s#]|[ \t]*(?:\r?\n|$))/.test(after))) {
      throw new UsageError(
        "YAML drops the # and what follows it. Put the value in 'quotes', or a space after the # of a comment.",
        place,
      );
    }
    if (typeof value !== 'number' || String(value) === source) return { value, place };
    // 1.10 keeps its digits, and 01234 or 0x1F stays text.
    return { value: numberText(source) === source ? new ExactNumber(source) : source, place };
  }
}
