import { arrayOf, notJson, toJson } from '../json/text.ts';
import type { Json } from '../json/values.ts';

/** `records` is for a batch: a list, however it was printed. */
export type ResultKind = 'auto' | 'json' | 'ndjson' | 'lines' | 'text' | 'records';

/** Printed text as the result of a call. */
export function resultOf(output: string, kind: ResultKind): Json | undefined {
  const text = output.replace(/\r?\n$/, '');
  if (kind === 'text') return JSON.stringify(text);
  const lines = (): string[] => (output === '' ? [] : text.split(/\r?\n/));
  const filled = (): string[] => lines().filter((line) => line.trim() !== '');
  if (kind === 'lines') return JSON.stringify(lines());
  if (kind === 'ndjson') return arrayOf(filled().map(strictJson));
  if (text.trim() === '') return undefined;
  if (kind === 'json') return strictJson(text);
  const json = toJson(text);
  if (kind === 'auto') return json ?? JSON.stringify(text);
  if (json) return json[0] === '[' ? json : arrayOf([json]);
  return arrayOf(filled().map((line) => toJson(line) ?? JSON.stringify(line)));
}

function strictJson(text: string): Json {
  const json = toJson(text);
  if (json === undefined) throw notJson(text);
  return json;
}
