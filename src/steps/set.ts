import { UsageError } from '../core/errors.ts';
import { expression, listOf, textOf } from '../core/option-types.ts';
import { placed, type Setting } from '../core/options.ts';
import { type Path, parsePath } from '../core/path.ts';
import type { Expression } from '../expr/expression.ts';
import type { Language } from '../expr/language.ts';
import { spelledJson } from './spelling.ts';
import { defineStep } from './step.ts';

export const set = defineStep({
  summary: 'Set a field to the value of an expression.',
  options: {
    fields: expression({
      main: true,
      required: true,
      argument: 'PATH=EXPR',
      help: 'PATH=EXPR, a list of those, or a mapping.',
    }),
  },
  create({ fields }, { language }) {
    const assignments = listOf(fields).flatMap((part) => placed(part.place, () => assignmentsOf(part, language)));
    if (assignments.length === 1) {
      const [[into, value]] = assignments;
      return { kind: 'pure', into, emit: (row, path) => row.place(spelledJson(row, value), path) };
    }
    return {
      kind: 'pure',
      writes: assignments.map(([path]) => path),
      emit: (row) =>
        assignments
          .map(([path, value]) => row.block(() => `$$row.refresh(); ${row.place(spelledJson(row, value), path)}`))
          .join('\n'),
    };
  },
});

function assignmentsOf(setting: Setting, language: Language): [Path, Expression][] {
  if (setting.entries) {
    // `{a.b: 1}` is fine YAML, but its key needs quotes to be JavaScript.
    const quoteKey = (key: string): string => (setting.entries?.has(key) ? JSON.stringify(key) : key);
    const { members } = language.expression({
      ...setting,
      flowText: setting.flowText?.replace(/(?<=[{,]\s*)[\w$.-]+(?=\s*:)/g, quoteKey),
    });
    if (!members) throw new UsageError('set needs each field by name.');
    return members.map(([key, value]) => [parsePath(key), value]);
  }
  const [, path, value] = /^((?:\[[^\]]*\]|[^=])+)=(?!=)(.*)$/s.exec(textOf(setting)) ?? [];
  if (!path) throw new UsageError(`"${setting.value}" is not PATH=EXPR, as in total=price*count.`);
  return [[parsePath(path), language.expression({ value, place: setting.place })]];
}
