import { UsageError } from './errors.ts';

/** The keys that lead to a field. Empty for the whole record. */
export type Path = readonly string[];

const SEGMENT = /\[(\d+)\]|\["((?:[^"\\]|\\.)*)"\]|\['([^']*)'\]|(?:^|\.)([^.[\]]+)/y;

/** `a.b`, `items[0].id`, `first name`, or `["a.b"]` for a key with a dot in it. */
export function parsePath(written: string): Path {
  const text = written.trim().replace(/^\$(?=[.[])/, '');
  const path: string[] = [];
  SEGMENT.lastIndex = 0;
  do {
    const match = SEGMENT.exec(text);
    if (!match) throw new UsageError(`"${written}" is not a field. Write a name, a.b, items[0] or ["odd.name"].`);
    path.push(match[1] ?? match[3] ?? match[4] ?? match[2].replace(/\\(.)/g, '$1'));
  } while (SEGMENT.lastIndex < text.length);
  return path;
}

/** Splits `a,b.c,["x,y"]` at the commas between its fields. */
export function splitList(text: string): string[] {
  return (text.match(/(?:\[[^\]]*\]|[^,])+/g) ?? []).map((part) => part.trim());
}

export function formatPath(path: Path): string {
  return path.join('.');
}

export function startsWith(path: Path, prefix: Path): boolean {
  return prefix.every((key, index) => path[index] === key);
}
