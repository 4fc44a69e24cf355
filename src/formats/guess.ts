import { toJson } from '../json/text.ts';
import type { Lookahead } from './lookahead.ts';

const LONGEST_LOOKAHEAD = 2 ** 20;

/** Pretty-printed JSON, or one line that is a list of objects: what `jq .` and `curl` give. */
export async function isOneDocument(text: Lookahead): Promise<boolean> {
  const start = (head: Buffer): string => head.toString('utf8', 0, 4096).trimStart();
  const head = await text.fillUntil((bytes) => bytes.length > 4096 || /^(?:[^[{]|.*\n)/.test(start(bytes)));
  if (/^(?:\{|\[|\[\s*\{)[ \t\r]*\n/.test(start(head))) return true;
  if (!/^\[\s*[{\]]/.test(start(head))) return false;
  const hasSecondLine = (bytes: Buffer): boolean => /\n\s*\[/.test(bytes.toString('latin1').trimStart());
  return (
    !hasSecondLine(await text.fillUntil((bytes) => bytes.length > LONGEST_LOOKAHEAD || hasSecondLine(bytes))) &&
    isAlone(text.head)
  );
}

/** Nothing follows the first line, or that line is only the start of a value. */
function isAlone(head: Buffer): boolean {
  const [first, ...others] = head.toString().trim().split('\n', 2);
  return others.length === 0 || toJson(first) === undefined;
}
