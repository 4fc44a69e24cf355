import { fields } from '../core/option-types.ts';
import type { Path } from '../core/path.ts';
import type { RowCode } from '../fuse/row-code.ts';
import { defineStep } from './step.ts';

export const pick = defineStep({
  summary: 'Keep only these fields.',
  options: { fields: fields({ main: true, required: true, help: 'The fields to keep.' }) },
  create: (options) => ({
    kind: 'pure',
    emit(row, into) {
      const members = membersAt(options.fields, 0, row);
      return into ? row.place(`$$library.objectOf(${membersCode(members, row)})`, into) : row.build(members);
    },
  }),
});

type Members = [key: string, value: Path | string][];

function membersAt(paths: Path[], depth: number, row: RowCode): Members {
  return [...new Set(paths.map((path) => path[depth]))].map((key) => {
    const below = paths.filter((path) => path[depth] === key);
    const whole = below.find((path) => path.length === depth + 1);
    return [key, whole ?? `$$library.objectIfAny(${membersCode(membersAt(below, depth + 1, row), row)})`];
  });
}

function membersCode(members: Members, row: RowCode): string {
  const json = (value: Path | string): string =>
    typeof value === 'string' ? value : `$$row.json(${row.source(value)})`;
  return `[${members.map(([key, value]) => `[${JSON.stringify(key)}, ${json(value)}]`)}]`;
}
