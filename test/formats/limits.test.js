import { cases } from '../support/cases.js';

const endless = `tr '\\0' x </dev/zero 2>/dev/null`;
const past = (run, flag, rest) => ({ run: `${run} >/dev/null`, status: 1, err: `Raise it with ${flag}`, ...rest });
const nested = (depth) => `${'['.repeat(depth)}${']'.repeat(depth)}`;
const bomb = Array.from({ length: 12 }, (_, n) => `a${n + 1}: &a${n + 1} [${Array(9).fill(`*a${n}`)}]`).join('\n');

cases('limits', {
  'a line of 64 MB is read': {
    run: `(printf '{"a":"'; ${endless} | head -c 67108864; echo '"}') | process --map a.length`,
    out: '67108864',
  },
  'an endless line': past(`${endless} | pull --max-line 1MB`, '--max-line'),
  'an endless line of text': past(`${endless} | pull --format lines --max-line 1MB`, '--max-line'),
  'an endless JSON value': past(`(printf '["'; ${endless}) | pull --format json --max-line 1MB`, '--max-line'),
  'an endless quoted cell': past(
    `(printf 'a,b\\n1,"'; yes) 2>/dev/null | pull --format csv --max-line 1MB`,
    '--max-line',
  ),
  'deep nesting': past('pull --format ndjson', '--max-depth', { input: `${nested(100_000)}\n` }),
  'deep nesting in a document': past('pull --format json', '--max-depth', { input: nested(100_000) }),
  'a raised depth': { input: `{"a":${nested(1500)}}\n`, run: 'process --max-depth 2000 --map a.length', out: '1' },
  sort: past(`yes 1 | process --sort '$' --max-hold 1MB`, '--max-hold'),
  unique: past(`seq 100000 | process --unique '$' --max-hold 1MB`, '--max-hold'),
  groups: past(`seq 100000 | process --map '{a: $}' --aggregate 'count()' --group-by a --max-hold 1MB`, '--max-hold'),
  collect: past(`yes 1 | process --aggregate 'collect($)' --max-hold 1MB`, '--max-hold'),
  lookup: past('(echo a; seq 100000) > t.csv; process --lookup t.csv --on a --max-hold 1MB', '--max-hold'),
  'recipe size': past('pipeline run r.yml', '--max-recipe', { files: { 'r.yml': '#'.repeat(2 ** 21) }, status: 2 }),
  aliases: past('pipeline run r.yml', '--max-aliases', { files: { 'r.yml': `a0: &a0 x\n${bomb}\n` }, status: 2 }),
});
