import { UsageError } from '../core/errors.ts';
import type { Path } from '../core/path.ts';
import { formatPath, startsWith } from '../core/path.ts';
import type { Scope } from '../engine/item.ts';
import { blankItem } from '../engine/item.ts';
import type { Expression } from '../expr/expression.ts';
import type { Reader } from '../expr/translate.ts';
import { folds } from '../fuse/folds.ts';
import type { RowCode } from '../fuse/row-code.ts';
import { childrenOf, objectOf } from '../json/text.ts';
import type { Json } from '../json/values.ts';
import { stringify } from '../json/values.ts';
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
  const labels = groupBy.map((path) => `($$row.json(${row.slot(path)}) ?? "null")`).join(' + "\\n" + ');
  const groups = row.perBlock(`new $$library.Groups([${names}])`, (name) => `${name}.totals`);
  return `${inputs.join('\n')}
    const $$key = ${key || '0'};
    const $$group = ${groups}.numbers.get($$key) ?? ${groups}.open($$key, ${labels || '""'});
    ${names.map((name, index) => `${name}.add($$row.prepared.states[${index}], $$group, $$input${index});`).join('\n')}
    $$row.keepPlace();`;
}

/** The record for one group: the fields that it is grouped by, then those of the formula. */
export function compileResult(
  formula: Expression,
  groupBy: Path[],
  inputs: Scope,
): (labels: Json[], totals: unknown[]) => Json {
  let position = 0;
  const evaluate = formula.compile((name) =>
    Object.hasOwn(folds, name) ? `$$item.scope.$totals[${position++}]` : undefined,
  );
  const scope: Record<string, unknown> = { ...inputs };
  // Each label's place is marked by its index between line feeds, which no JSON line holds.
  const layout = nested(groupBy.map((path, index) => [path, `\n${index}\n`])).split('\n');
  const hasOwnKeys = formula.members?.every(([key]) => groupBy.every(([first]) => first !== key));
  return (labels, totals) => {
    const grouped = layout.reduce((text, part, index) => text + (index % 2 ? labels[Number(part)] : part));
    scope.$totals = totals;
    const result = stringify(evaluate(blankItem(scope, grouped))) ?? 'null';
    if (groupBy.length === 0) return result;
    if (result[0] !== '{') return `${grouped.slice(0, -1)},"value":${result}}`;
    if (hasOwnKeys && result !== '{}') return `${grouped.slice(0, -1)},${result.slice(1)}`;
    return objectOf(new Map([...childrenOf(grouped), ...childrenOf(result)]));
  };
}

/** `a.b` and `a.c` become one object. */
function nested(labels: [Path, Json][]): Json {
  const members = [...new Set(labels.map(([path]) => path[0]))].map((key): [string, Json] => {
    const below = labels.filter(([path]) => path[0] === key);
    const whole = below.find(([path]) => path.length === 1);
    return [key, whole?.[1] ?? nested(below.map(([path, json]) => [path.slice(1), json]))];
  });
  return objectOf(members);
}
