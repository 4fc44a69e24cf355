/**
 * Puts values into a shell command without putting them into its text. Each hole becomes a reference to an
 * environment variable, which no shell reads as code; the quoting around a hole decides only how it is spelled.
 */
import { Failure, UsageError } from '../core/errors.ts';
import type { Item } from '../engine/item.ts';
import { textOfValue } from '../json/values.ts';
import type { Template } from './template.ts';

export interface ShellScript {
  script: string;
  variables(item: Item): Record<string, string>;
}

type Quoting = 'bare' | 'case' | 'backticks' | 'double' | 'single' | 'arithmetic' | 'heredoc' | 'literal heredoc';

const HOLE = '\0';
/** A command that reads its argument as code again, up to a place inside that argument. */
const SECOND_SHELL = /(?:^|[\s;&|(/])(?:(?:ba|da|z|k)?sh\s+-\w*c\s+(?:'[^']*|"[^"]*)?|eval\s[^;&|\n]*)$/;
/** Bash evaluates both sides of these comparisons as arithmetic, in which a subscript can run a command. */
const COMPARISON = /\[\[[^\]\n]*(?:-(?:eq|ne|[lg][te])\s+"?\x01|\x01"?\s+-(?:eq|ne|[lg][te])\s)/;
const HEREDOC = /^<<-?\s*(\\|['"])?([\w.-]+)['"]?/;

export function compileShell(template: Template): ShellScript {
  const { literals, holes } = template;
  const quotings = quotingsOf(literals.join(HOLE));
  let script = literals[0];
  holes.forEach((hole, index) => {
    const written = `\${${hole.source}}`;
    if (quotings[index] === 'literal heredoc') {
      throw new UsageError(`${written} cannot be filled into a quoted here-document. Leave its delimiter unquoted.`);
    }
    if (SECOND_SHELL.test(literals.slice(0, index + 1).join('x'))) {
      throw new UsageError(
        `a second shell would run ${written} as code. Pass it along instead: sh -c '… "$1"' sh ${written}`,
      );
    }
    const reference = `\${PIPELINE_VALUE_${index}}`;
    const spelled = {
      bare: `"${reference}"`,
      case: `"${reference}"`,
      backticks: `"${reference}"`,
      single: `'"${reference}"'`,
    };
    // A backslash just before the hole would escape the reference.
    if (quotings[index] !== 'single' && /(?<!\\)(?:\\\\)*\\$/.test(script)) script += '\\';
    script += (spelled[quotings[index] as keyof typeof spelled] ?? reference) + literals[index + 1];
  });
  const isArithmetic = quotings.map(
    (quoting, index) =>
      quoting === 'arithmetic' ||
      COMPARISON.test(`${literals.slice(0, index + 1).join('x')}\x01${literals[index + 1]}`),
  );
  const variables = (item: Item): Record<string, string> => {
    const entries = holes.map((hole, index) => {
      const text = textOfValue(template.holeValue(index, item));
      if (isArithmetic[index] && !/^-?\d+$/.test(text)) {
        throw new Failure('template', `\${${hole.source}} stands in shell arithmetic, but is not a whole number.`);
      }
      return [`PIPELINE_VALUE_${index}`, text];
    });
    return Object.fromEntries(entries);
  };
  return { script, variables };
}

/** The quoting in force at each hole. */
function quotingsOf(text: string): Quoting[] {
  const found: Quoting[] = [];
  const open: Quoting[] = ['bare'];
  const announced: { delimiter: string; quoting: Quoting }[] = [];
  let delimiter = '';
  for (let at = 0; at < text.length; at++) {
    const quoting = open[open.length - 1];
    const sign = text[at];
    const ahead = text.slice(at, at + 80);
    const isCode = quoting === 'bare' || quoting === 'case' || quoting === 'backticks';
    const startsWord = isCode && (at === 0 || /[\s;&|(]/.test(text[at - 1]));
    if (sign === HOLE) {
      found.push(quoting);
    } else if (quoting.endsWith('heredoc') && sign === '\n' && ahead.split('\n')[1].replace(/^\t+/, '') === delimiter) {
      open.pop();
      at += ahead.split('\n')[1].length;
    } else if (quoting === 'single' || quoting === 'literal heredoc') {
      if (quoting === 'single' && sign === "'") open.pop();
    } else if (sign === '\\') {
      if (text[at + 1] !== HOLE) at++;
    } else if (ahead.startsWith('$((') || (startsWord && ahead.startsWith('(('))) {
      open.push('arithmetic', 'arithmetic');
      at += ahead.indexOf('(') + 1;
    } else if (startsWord && /^case\s+\S+\s+in\s/.test(ahead)) {
      // Its patterns end in a bracket that closes nothing.
      open.push('case');
    } else if (startsWord && quoting === 'case' && /^esac\b/.test(ahead)) {
      open.pop();
    } else if (ahead.startsWith('$(')) {
      open.push('bare');
      at++;
    } else if (sign === '`' || (sign === '"' && quoting !== 'heredoc')) {
      const kind = sign === '`' ? 'backticks' : 'double';
      if (quoting === kind) open.pop();
      else open.push(kind);
    } else if (sign === '(' && (isCode || quoting === 'arithmetic')) {
      open.push(quoting === 'arithmetic' ? quoting : 'bare');
    } else if (sign === ')' && (quoting === 'bare' || quoting === 'arithmetic')) {
      if (open.length > 1) open.pop();
    } else if (isCode && sign === "'") {
      open.push('single');
    } else if (startsWord && sign === '#') {
      for (; at + 1 < text.length && text[at + 1] !== '\n'; at++) if (text[at + 1] === HOLE) found.push('double');
    } else if (isCode && text[at - 1] !== '<' && HEREDOC.test(ahead)) {
      const [operator, quote, word] = HEREDOC.exec(ahead) ?? [''];
      announced.push({ delimiter: word, quoting: quote ? 'literal heredoc' : 'heredoc' });
      at += operator.length - 1;
    } else if (isCode && sign === '\n' && announced.length > 0) {
      const [next] = announced.splice(0, 1);
      delimiter = next.delimiter;
      open.push(next.quoting);
      at--; // The very next line may end it.
    }
  }
  return found;
}
