import { UsageError } from '../core/errors.ts';
import type { Path } from '../core/path.ts';
import { formatPath, startsWith } from '../core/path.ts';
import type { Expression } from '../expr/expression.ts';
import type { Reader } from '../expr/translate.ts';
import { folds } from '../fuse/folds.ts';
import type { RowCode } from '../fuse/row-code.ts';
export interface Total {
  fold: string;
  argument: Expression | undefined;
}

export function findTotals(formula: Expression, groupBy: Path[], place: string): Total[] {
  const totals: Total[] = [];
  const reader: Reader = {
    variable: () => '',
    meta: () => '',
    field(path) {
      if (groupBy.some((grouped) => startsWith(path, grouped))) return '';
      const name = formatPath(path) || '$';
      throw new UsageError(
        `${name} differs from record to record. Write first(${name}) or another total, or group by it.`,
      );
    },
    call(fold, [node, ...extra]) {
      if (!Object.hasOwn(folds, fold)) return undefined;
      if (extra.length > 0 || (!node && fold !== 'count'))
        throw new UsageError(`${fold}() takes one value, as in ${fold}(price).`);
      const argument = node && formula.part(node);
      argument?.inspect();
      totals.push({ fold, argument });
      return '';
    },
    functions: Object.keys(folds),
  };
  formula.code(reader);
  if (totals.length === 0) throw new UsageError(`aggregate needs one of ${Object.keys(folds).join('(), ')}().`, place);
  return totals;
}

export function foldingCode(row: RowCode, totals: Total[], groupBy: Path[]): string {
  const names = totals.map(({ fold }) => row.constant(`$$library.folds.${fold}`));
  const inputs = totals.map(
    ({ argument }, index) =>
      `const $$input${index} = ${names[index]}.accept(${argument ? row.value(argument) : 'true'});`,
  );
  const values = groupBy.map((path) => row.field(path));
  const key =
    values.length === 1
      ? `$$library.keyOf(${values[0]})`
      : values.map((value) => `$$library.identity(${value})`).join(' + "," + ');
  const labels = groupBy.map((path) => `$$row.json(${row.slot(path)})`);
  return `${inputs.join('\n')}
    const $$key = ${key || '0'};
    let $$group = ($$row.prepared ??= new Map()).get($$key);
    if (!$$group) $$row.prepared.set($$key, ($$group = $$library.newGroup(${row.constant(`[${names}]`)}, [${labels}])));
    ${names.map((name, index) => `${name}.add($$group.states[${index}], $$input${index});`).join('\n')}
    $$row.keepPlace();`;
}
