import { UsageError } from '../core/errors.ts';
import { textOf } from '../core/option-types.ts';
import { placed, type Setting } from '../core/options.ts';
import type { Path } from '../core/path.ts';
import type { Item } from '../engine/item.ts';
import { arrayOf, objectOf } from '../json/text.ts';
import { type Json, stringify } from '../json/values.ts';
import { Expression, type Surroundings } from './expression.ts';
import { parseAt } from './syntax.ts';
import { Template } from './template.ts';
import type { FieldWatch, Sighting } from './watch.ts';

/** Compiles the expressions and templates of one step. */
export class Language {
  constructor(
    private readonly step: string,
    private readonly variables: ReadonlySet<string>,
    /** The variables that are the same for every record, and that the user gave. */
    private readonly inputs: ReadonlySet<string>,
    private readonly watch: FieldWatch,
    /** The variables that the step reads. */
    readonly used = new Set<string>(),
  ) {}

  with(...names: string[]): Language {
    return new Language(this.step, new Set([...this.variables, ...names]), this.inputs, this.watch, this.used);
  }

  sighting(path: Path): Sighting {
    return this.watch.sighting(this.step, path);
  }

  expression(setting: Setting): Expression {
    const expression = this.uncheckedExpression(setting);
    expression.inspect();
    return expression;
  }

  /** For an expression that may call functions of its step's own. */
  uncheckedExpression(setting: Setting): Expression {
    return placed(setting.place, () => {
      const source = this.sourceOf(setting);
      const surroundings = { ...this.surroundings(setting), sighting: (path: Path) => this.sighting(path) };
      return new Expression(parseAt(source, 0, '').node, source, surroundings);
    });
  }

  template(setting: Setting): Template {
    const template = placed(setting.place, () => new Template(textOf(setting), this.surroundings(setting)));
    for (const hole of template.holes) hole.inspect();
    return template;
  }

  /** Any value, with its strings filled in as templates. */
  structure(setting: Setting): (item: Item) => Json {
    if (setting.entries) {
      const members = [...setting.entries].map(([key, entry]) => {
        // In `{text: hello, world}`, the second key has no value, and so no place of its own for one.
        if (setting.flowText && entry.place === entry.keyPlace)
          throw new UsageError(
            `YAML reads "${key}" as a key. Put a value that holds a comma in 'quotes'.`,
            entry.place,
          );
        return [key, this.structure(entry)] as const;
      });
      return (item) => objectOf(members.map(([key, fill]) => [key, fill(item)]));
    }
    if (setting.items) {
      const elements = setting.items.map((element) => this.structure(element));
      return (item) => arrayOf(elements.map((fill) => fill(item)));
    }
    if (typeof setting.value !== 'string') return () => stringify(setting.value) ?? 'null';
    const template = this.template(setting);
    return (item) => template.json(item);
  }

  /** It reads nothing but inputs and the environment, which are the user's own words rather than data. */
  isConstant(expression: Expression): boolean {
    const { variables, readsRecord } = expression.inspect();
    return !readsRecord && [...variables].every((name) => this.inputs.has(name));
  }

  isConstantStructure(setting: Setting): boolean {
    const parts = setting.items ?? setting.entries?.values();
    if (parts) return [...parts].every((part) => this.isConstantStructure(part));
    return typeof setting.value !== 'string' || this.template(setting).holes.every((hole) => this.isConstant(hole));
  }

  private surroundings({ place }: Setting): Surroundings {
    return { place, variables: this.variables, onVariable: (name) => this.used.add(name) };
  }

  /** A YAML mapping or list of expressions is itself an expression. */
  private sourceOf(setting: Setting, nested = false): string {
    const { flowText, entries, items, value, quoted } = setting;
    if (flowText && !flowText.includes('${')) return flowText;
    const inner = (part: Setting): string =>
      flowText && part.quoted && !String(part.value).includes('${')
        ? JSON.stringify(part.value)
        : this.sourceOf(part, true);
    if (entries) {
      const members = [...entries].map(([key, part]) =>
        part.value === null && flowText ? key : `${JSON.stringify(key)}: ${inner(part)}`,
      );
      return `{${members.join(', ')}}`;
    }
    if (items) return `[${items.map(inner).join(', ')}]`;
    const source = nested ? String(value) : textOf(setting);
    if (nested && quoted && /^[\p{L}\d_][\p{L}\d_-]*$/u.test(source)) {
      throw new UsageError(
        `"${source}" could be a field or text. Drop the quotes, or write '"${source}"' for text.`,
        setting.place,
      );
    }
    const isTemplate = source.includes('${') && !source.includes('`');
    if (!isTemplate) {
      if (nested) placed(setting.place, () => parseAt(source, 0, ''));
      return source;
    }
    const template = this.template(setting);
    if (!nested && !template.isWhole && /[=<>&|!]/.test(template.literals.join(''))) {
      throw new UsageError('this is an expression, so write names bare, without ${…}.', setting.place);
    }
    return template.toExpression();
  }
}
