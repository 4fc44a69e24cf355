import { Failure } from '../core/errors.ts';
import type { Path } from '../core/path.ts';
import { formatPath } from '../core/path.ts';
import { arrayOf, childrenOf, objectOf } from './text.ts';
import type { Json } from './values.ts';
import { kindOf, parse } from './values.ts';
/** The rare edits: through a list, or through parents that are not there yet. `holder` stands at `depth` of the path. */
export function edited(holder: Json | undefined, path: Path, depth: number, json: Json | undefined): Json {
  const key = path[depth];
  const isList = holder?.[0] === '[';
  const children = holder === undefined || holder === 'null' ? [] : (isList || holder[0] === '{') && childrenOf(holder);
  if (!children || (isList && !(/^\d+$/.test(key) && Number(key) <= children.length))) {
    const name = depth === 0 ? 'the record' : formatPath(path.slice(0, depth));
    throw new Failure(
      'expression',
      `cannot change ${formatPath(path)}, because ${name} is ${kindOf(parse(holder ?? 'null'))}.`,
    );
  }
  const found = isList ? Number(key) : children.findLastIndex(([name]) => name === key);
  const index = found < 0 ? children.length : found;
  const value = depth === path.length - 1 ? json : edited(children[index]?.[1], path, depth + 1, json);
  const changed = value === undefined ? children.toSpliced(index, 1) : children.toSpliced(index, 1, [key, value]);
  return isList ? arrayOf(changed.map(([, element]) => element)) : objectOf(changed);
}
