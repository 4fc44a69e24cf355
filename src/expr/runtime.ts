/** What compiled expressions call, under the name `$$`. */
import { Failure } from '../core/errors.ts';
import type { Scope } from '../engine/item.ts';
import { ExactNumber } from '../json/exact.ts';
import { arrayOf, membersOf } from '../json/text.ts';
import { kindOf, member, parse, stringify, textOfValue } from '../json/values.ts';
import { arithmetic } from './arithmetic.ts';
import { builtIns } from './built-ins.ts';
import { helpers } from './helpers.ts';

/** A variable whose step has not run. Reading it throws it; whoever can wait then runs it and evaluates again. */
export class LazyVariable {
  settled: { value: unknown } | undefined;
  private running: Promise<void> | undefined;

  constructor(private readonly compute: () => Promise<unknown>) {}

  resolve(): Promise<void> {
    this.running ??= this.compute().then((value) => {
      this.settled = { value };
    });
    return this.running;
  }
}

/** Runs `action` again after each lazy variable that it reaches. It must have no effects before it reads them. */
export async function withLazyVariables<T>(action: () => T | Promise<T>): Promise<T> {
  for (;;) {
    try {
      return await action();
    } catch (error) {
      if (!(error instanceof LazyVariable)) throw error;
      await error.resolve();
    }
  }
}

export const runtime = {
  ...arithmetic,
  arrayOf,
  builtIns,
  helpers,
  member,
  stringify,
  text: textOfValue,
  exact: (digits: string): ExactNumber => new ExactNumber(digits),

  variable(scope: Scope, name: string): unknown {
    const value = Object.hasOwn(scope, name) ? scope[name] : undefined;
    if (!(value instanceof LazyVariable)) return value;
    if (!value.settled) throw value;
    return value.settled.value;
  },

  defined(value: unknown, source: string): unknown {
    if (value !== undefined) return value;
    const variable = /^(?:(?:process\.)?env\.)?([A-Z_][A-Z\d_]*)$/.exec(source)?.[1];
    const hint = variable ? ` For the environment, write \${$env.${variable}}.` : '';
    throw new Failure('template', `\${${source}} is undefined.${hint}`);
  },

  /** `list.includes(x)` and `indexOf`, which would compare exact numbers by identity. */
  search(holder: unknown, method: 'includes' | 'indexOf', wanted: unknown, from?: number): unknown {
    if (holder === null || holder === undefined) return undefined;
    if (typeof holder !== 'string' && !Array.isArray(holder)) {
      throw new TypeError(`${method}() needs text or a list, not ${kindOf(holder)}`);
    }
    const isExact = wanted instanceof ExactNumber && Array.isArray(holder);
    const found = isExact ? holder.find((element) => arithmetic.strictEqual(element, wanted)) : undefined;
    return holder[method]((found ?? wanted) as string, from);
  },

  /** So that `tags.sort()` changes no field or variable. */
  copy: (value: unknown): unknown => (Array.isArray(value) ? [...value] : value),

  /** What `{...value}` takes from JSON text. */
  membersOf,

  /** For the inputs that are written into generated code. */
  JSON: { parse },
};

/** An error from a compiled expression, without the generated code in its message. */
export function expressionFailure(error: unknown): Failure {
  if (error instanceof Failure) return error;
  const message = error instanceof Error ? error.message : String(error);
  const method = /\.([\w$]+) is not a function$/.exec(message)?.[1];
  if (method) return new Failure('expression', `this value has no method ${method}(). Check the field's type.`);
  return new Failure('expression', message.replace(/^.*(?:\$\$|intermediate value).* is not /, 'a value is not '));
}
