import type { Path } from '../core/path.ts';
import type { Expression } from '../expr/expression.ts';
import type { Reader } from '../expr/translate.ts';
import type { Sighting } from '../expr/watch.ts';
import type { Program } from './machine.ts';
import { type Slot, slotFor } from './slots.ts';

/** A step that looks at one record and neither waits nor remembers. */
export interface PureStep {
  kind: 'pure';
  /** Code that works on `$$row`. `return` drops the record. A result goes `into` a field, or replaces the record. */
  emit(row: RowCode, into: Path | undefined): string;
  /** The field that its result goes into by itself. */
  into?: Path;
  /** The fields that it sets, if it sets several. */
  writes?: Path[];
  /** Its code writes the output, so no step can be fused after it. */
  isLast?: boolean;
  /** It gives no result that could be named or placed. */
  resultless?: boolean;
}

/** A pure step in its recipe. */
export interface FusedStep {
  step: PureStep;
  into?: Path;
  when?: Expression;
  afterFailure: 'stop' | 'drop' | 'wrap' | 'null';
  sighting(path: Path): Sighting;
}

/** What a pure step writes its code with. */
export class RowCode {
  /** Values of the main thread that the code uses. The first gives the current item. */
  readonly bound: unknown[] = [undefined];
  readonly watched: [slot: number, sighting: Sighting][] = [];
  /** It reads something that only the main thread has. */
  needsMainThread = false;
  private readonly slots: Slot[] = [];
  private readonly constants: string[] = [];
  private beginning = '';
  private current: FusedStep | undefined;
  private fieldsRead = new Set<string>();

  /** `inputs` are the variables that can be written into the code. */
  constructor(private readonly inputs: (name: string) => string | undefined) {}

  program(steps: FusedStep[], afterBadLine: Program['afterFailure'][number]): Program {
    const body = steps.map((step, index) => `$$row.step = ${index + 1}; $$row.refresh();\n${this.stepCode(step)}`);
    const slots = this.slots.map(({ index }) => `const $$slot${index} = $$row.slots[${index}];`);
    const ending = steps.at(-1)?.step.isLast ? '' : '$$row.keep();';
    return {
      code: [
        ...slots,
        ...this.constants,
        `let $$gathered; return [() => { ${this.beginning} }, () => {`,
        ...body,
        ending,
        '}];',
      ].join('\n'),
      paths: this.slots.map((slot) => slot.path),
      afterFailure: [
        afterBadLine,
        ...steps.map(({ afterFailure }) => (afterFailure === 'null' ? 'drop' : afterFailure)),
      ],
    };
  }

  /** A value that is made once. */
  constant(code: string): string {
    const name = `$$constant${this.constants.length}`;
    this.constants.push(`const ${name} = ${code};`);
    return name;
  }

  /** A value that cannot be written as code, such as a lookup table. */
  bind(value: unknown): string {
    this.needsMainThread = true;
    return this.constant(`$$bound[${this.bound.push(value) - 1}]`);
  }

  slot(path: Path): string {
    return `$$slot${slotFor(this.slots, path).index}`;
  }

  /** A slot that the user expects records to have. */
  source(path: Path): string {
    if (this.current && path.length > 0)
      this.watched.push([slotFor(this.slots, path).index, this.current.sighting(path)]);
    return this.slot(path);
  }

  value(expression: Expression): string {
    return expression.code(this.reader);
  }

  field(path: Path): string {
    const slot = this.source(path);
    this.fieldsRead.add(`${slot}value`);
    return `(${slot}value ??= $$row.get(${slot}))`;
  }

  /** The value as JSON text. Fields that are only copied keep their spelling. */
  json(expression: Expression): string {
    const { path, members } = expression;
    if (path) return `$$row.json(${this.source(path)})`;
    if (!members) return `$$.stringify(${this.value(expression)})`;
    return `$$library.objectOf([${members.map(([key, value]) => `[${JSON.stringify(key)}, ${this.json(value)}]`)}])`;
  }

  /** Puts JSON text into a field, or in place of the record. */
  place(json: string, into: Path | undefined): string {
    return into ? `$$row.set(${this.slot(into)}, ${json});` : `$$row.replace(${json});`;
  }

  /** Runs code that edits the record. With `into`, the edited record goes there, and the record is otherwise kept. */
  onCopy(code: string, into: Path | undefined): string {
    if (!into) return code;
    return `const $$before = $$row.text(); ${code} const $$after = $$row.text(); $$row.replace($$before); ${this.place('$$after', into)}`;
  }

  /** Replaces the record with an object. Each member is a field to copy, or code that gives JSON text. */
  build(members: [key: string, value: Path | string][]): string {
    const lines = members.map(([key, value]) => {
      const label = this.constant(`$$library.literalOf(${JSON.stringify(`${JSON.stringify(key)}:`)})`);
      return typeof value === 'string'
        ? `$$row.addMember(${label}, ${value});`
        : `$$row.copyMember(${label}, ${this.source(value)});`;
    });
    return ['$$row.beginObject();', ...lines, '$$row.finishObject();'].join('\n');
  }

  /** Hands one value per record to the stream step that follows. */
  prepare(value: string): string {
    return `${this.perBlock('[]', String)}.push(${value});`;
  }

  /** A value that is made anew for each block. `prepared` names what of it the stream step that follows gets. */
  perBlock(code: string, prepared: (name: string) => string): string {
    this.beginning = `$$gathered = ${code}; return ${prepared('$$gathered')};`;
    return '$$gathered';
  }

  /** A block with its own memory of decoded fields, for code that runs after the record has changed. */
  block(emit: () => string): string {
    const outer = this.fieldsRead;
    this.fieldsRead = new Set();
    const code = emit();
    const names = [...this.fieldsRead];
    this.fieldsRead = outer;
    return `{ ${names.length > 0 ? `let ${names};` : ''}\n${code} }`;
  }

  private stepCode(fused: FusedStep): string {
    const { step, into, when, afterFailure } = fused;
    this.current = fused;
    return this.block(() => {
      let code = step.emit(this, into);
      if (when) code = `if (${this.value(when)}) { ${code} } else { ${step.isLast ? '$$row.keep();' : ''} }`;
      if (afterFailure !== 'null' || !into || step.isLast) return code;
      return `try { ${code} } catch ($$error) { $$row.fail($$error); try { ${this.place('"null"', into)} } catch { return; } }`;
    });
  }

  private get reader(): Reader {
    const item = (): string => {
      this.needsMainThread = true;
      return '$$bound[0]($$row.index)';
    };
    return {
      field: (path) => this.field(path),
      meta: () => `${item()}.meta`,
      variable: (name) => {
        const json = this.inputs(name);
        return json === undefined
          ? `$$.variable(${item()}.scope, "${name}")`
          : this.constant(`$$.JSON.parse(${JSON.stringify(json)})`);
      },
    };
  }
}
