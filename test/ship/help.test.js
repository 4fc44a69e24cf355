import { describe, expect, test } from 'vitest';
import { version } from '../../package.json';
import { COMMANDS } from '../../src/cli/commands.ts';
import { flagsOf } from '../../src/cli/flags.ts';
import { JOB_SAMPLE, STREAM_SAMPLE, TEST_SAMPLE } from '../../src/cli/samples.ts';
import { sandbox } from '../support/shell.js';

describe.each(COMMANDS)('$name', (command) => {
  test('has help with every flag and an example', async () => {
    const { status, stdout, stderr } = await sandbox().sh(`pipeline ${command.name} --help`);
    expect({ status, stderr }).toEqual({ status: 0, stderr: '' });
    const listed = [...stdout.matchAll(/^ {2}(?:-\w, )?(--[\w-]+)/gm)].map(([, flag]) => flag);
    expect(listed).toEqual(flagsOf(command).map(({ flag }) => flag));
    expect(stdout).toContain(`Examples:\n  ${command.examples[0]}\n`);
  });

  test('has examples that use only flags that exist', () => {
    const known = COMMANDS.filter(({ name }) => command.examples.join().includes(name)).flatMap(flagsOf);
    const used = command.examples.join(' ').match(/--[\w-]+/g) ?? [];
    expect(used.filter((word) => !known.some(({ flag }) => flag === word))).toEqual([]);
  });
});

test.each([
  ['pull', { '--paginate': 'For HTTP', '--drain': 'For RabbitMQ', '--follow': 'For files and stdin' }],
  ['push', { '--expect': 'For HTTP', '--key': 'For RabbitMQ', '--append': 'For files and stdout' }],
])('%s groups its flags by connector', async (command, headings) => {
  const groups = (await sandbox().sh(`${command} --help`)).stdout.split('\n\n');
  for (const [flag, heading] of Object.entries(headings))
    expect(groups.find((group) => group.startsWith(`${heading}:`))).toContain(`  ${flag} `);
});

test.each([
  ['pipeline --version', 0, 'stdout', `${version}\n`],
  ['pull -V', 0, 'stdout', `${version}\n`],
  ['pipeline help', 0, 'stdout', 'Usage: pipeline <command>'],
  ['pipeline help msg send', 0, 'stdout', 'Usage: pipeline msg send'],
  ['msg help send', 0, 'stdout', 'Usage: pipeline msg send'],
  ['msg --help', 0, 'stdout', '  replay '],
  ['pipeline', 2, 'stderr', 'Commands:'],
  ['pipeline rnu', 2, 'stderr', 'Did you mean "run"?'],
  ['msg recieve', 2, 'stderr', 'Did you mean "receive"?'],
  ['process --fitler a', 2, 'stderr', 'Did you mean "--filter"?'],
  ['process --set --limit 3', 2, 'stderr', '"--limit" is another flag'],
  ['process --limit', 2, 'stderr', 'See: pipeline process --help'],
  ['pipeline run', 2, 'stderr', 'RECIPE'],
  ['push a b', 2, 'stderr', 'too many arguments'],
  ['pipeline completion ksh', 2, 'stderr', 'not one of bash, zsh, fish'],
])('%s exits %i', async (line, status, stream, text) => {
  const result = await sandbox().sh(line);
  expect(result[stream]).toContain(text);
  expect(result).toMatchObject({ status, [stream === 'stdout' ? 'stderr' : 'stdout']: '' });
});

test('the files that help shows work', async () => {
  const box = sandbox();
  const files = { 'a.yml': STREAM_SAMPLE, 'a.test.yml': TEST_SAMPLE, 'job.yml': JOB_SAMPLE };
  for (const [name, { text }] of Object.entries(files)) box.write(name, text);
  const { stdout } = await box.sh(
    'touch a.log b.log; pipeline test a.yml && pipeline run job.yml && pipeline run --help',
  );
  expect(stdout).toMatch(/1 passed, 0 failed\n\{"packed":2\}\n.*A job:\n {2}tasks:/s);
  expect(box.exists('b.log.gz')).toBe(true);
});
