import { spawnSync } from 'node:child_process';
import { readdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import fc from 'fast-check';
import { expect, it } from 'vitest';
import { UsageError } from '../../src/core/errors.ts';
import { parseDuration } from '../../src/core/units.ts';
import { blankItem } from '../../src/engine/item.ts';
import { compileBody } from '../../src/expr/body.ts';
import { compilePath } from '../../src/expr/file-path.ts';
import { compileShell } from '../../src/expr/shell.ts';
import { fillUrl } from '../../src/expr/url.ts';
import { language, setting } from '../support/language.js';
import { holds, textOf } from '../support/properties.js';
import { sandbox } from '../support/shell.js';

const template = (source) => language().template(setting(source));
const holding = (x) => blankItem({}, JSON.stringify({ x }));
const awkward = textOf(...'\'"`\\$&;|*?#%/.{}= \n\ta', '${x}', '..', '$(>made)', '`>made`', '\nEND\n');

it('a template is its literals and its values, and a value is never filled in again', () =>
  holds(
    fc.property(fc.array(awkward.filter((text) => !text.endsWith('$'))), awkward, (literals, x) => {
      const source = literals.map((text) => text.replaceAll('${', () => '$${')).join('${x}');
      expect(template(source).fill(holding(x))).toBe(literals.join(x));
    }),
  ));

it('any text is a template or a usage error', () =>
  holds(
    fc.property(
      textOf('${', '}', '{', '$', 'x', '"', '`', '(', ')', '=>', '.', '/', '...', '=', ',', '?.', 'new ', '1'),
      (text) => {
        let holes = [];
        try {
          holes = template(`\${${text}}`).holes;
        } catch (error) {
          expect(error).toBeInstanceOf(UsageError);
        }
        for (const hole of holes) expect(hole.compile()).toBeTypeOf('function');
      },
    ),
  ));

it('a value stays one value in a URL, a JSON body and a path', () =>
  holds(
    fc.property(awkward, (x) => {
      const url = new URL(fillUrl(template('http://host/a-${x}/b?q=${x}'), holding(x)));
      expect([url.pathname.split('/').map(decodeURIComponent), [...url.searchParams]]).toEqual([
        ['', `a-${x}`, 'b'],
        [['q', x]],
      ]);
      const body = compileBody(setting('{"a": "\\"${x}", "b": ${x}}'), language()).fill(holding(x));
      expect(JSON.parse(body)).toEqual({ a: `"${x}`, b: x });
      expect(dirname(join('/top', compilePath(template('out/${x}'), language())(holding(x))))).toBe('/top/out');
    }),
  ));

/** Each prints the value between angle brackets. */
const QUOTINGS = [
  'printf "<%s>" ${x}',
  'printf %s "<${x}>"',
  "printf %s '<${x}>'",
  'printf %s \\<${x}\\>',
  'printf %s "$(printf "<%s>" ${x})"',
  'printf %s "$(printf %s \'<${x}>\')"',
  'printf %s "`printf "<%s>" ${x}`"',
  'printf %s "$(case a in a) printf "<%s>" ${x};; esac)"',
  'printf "<%s>" $${UNSET:-${x}}',
  'printf "<%s>" "$${UNSET:-${x}}"',
  '# it\'s a comment\nv=${x}; printf "<%s>" "$v"',
  ': $((1 << 2)) "it\'s"\n(printf "<%s>" ${x})',
  'v=$(cat <<END\n<${x}>\nEND\n); printf %s "$v"',
  ": <<'END'\nit's\nEND\nprintf \"<%s>\" ${x}",
  ': <<END\nEND\nprintf "<%s>" ${x}',
  ': <<A <<B\n"\nA\n\'\nB\nprintf "<%s>" ${x}',
];

it.each(['dash', 'bash'])('a value stays text in every quoting of %s', (shell) => {
  const { folder } = sandbox();
  const text = awkward.filter((x) => !x.includes('\0'));
  holds(
    fc.property(fc.shuffledSubarray(QUOTINGS, { minLength: 4 }), text, (commands, x) => {
      const { script, variables } = compileShell(template(commands.join('\n')));
      const env = { PATH: process.env.PATH, ...variables(holding(x)) };
      const { stdout } = spawnSync(shell, ['-c', script], { cwd: folder, env, encoding: 'utf8' });
      expect(stdout).toBe(`<${x}>`.repeat(commands.length));
      expect(readdirSync(folder)).toEqual([]);
    }),
    Number(process.env.PROPERTY_RUNS ? 500 : 30),
  );
});

it('a duration is its number times its unit, and needs both', () =>
  holds(
    fc.property(
      fc.nat(1e6),
      fc.constantFrom(['ms', 1], ['s', 1e3], ['min', 6e4], ['h', 3.6e6], ['d', 8.64e7]),
      textOf('-', '.', 'x', 'e', '/', ','),
      (tenths, [unit, milliseconds], junk) => {
        expect(parseDuration(`${tenths / 10}${unit}`)).toBeCloseTo((tenths * milliseconds) / 10, 1);
        expect(() => parseDuration(`${tenths / 10}`)).toThrow('needs a unit');
        expect(() => parseDuration(`${tenths}${unit}${junk}!`)).toThrow('not a duration');
      },
    ),
  ));
