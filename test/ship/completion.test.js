import { spawnSync } from 'node:child_process';
import { describe, expect, test } from 'vitest';
import { lacks, sandbox } from '../support/shell.js';

const CASES = [
  ['pipeline gr', 'pipeline graph'],
  ['pipeline job res', 'pipeline job resume'],
  ['msg rec', 'msg receive'],
  ['pipeline msg receive --dra', 'pipeline msg receive --drain'],
  ['pull --pagi', 'pull --paginate'],
  ['process --filter a --filt', 'process --filter a --filter'],
  ['push --backoff ex', 'push --backoff exponential'],
  ['push --format ta', 'push --format table'],
  ['pipeline run nigh', 'pipeline run nightly.yml'],
  ['pull --state nigh', 'pull --state nightly.yml'],
  ['pull --retry nigh', 'pull --retry nigh'],
  ['msg send nigh', 'msg send nigh'],
  ['pipeline completion z', 'pipeline completion zsh'],
];

/** Types each line and a tab at the shell's own prompt, where Ctrl-T then writes the line to a file. */
const typedAt = (shell) => `
zmodload zsh/zpty
zpty shell ${shell} -i
zpty -w shell '. ./setup; echo ready$?'
zpty -r shell seen '*ready0*'
while read -r line; do
  zpty -n -w shell "$line"$'\\t\\x14'
  zpty -r shell seen '*saved0*'
done < lines
zpty -d shell
cat completed`;

const SHELLS = {
  bash: {
    setup: `eval "$(pipeline completion bash)"
      save() { echo "$READLINE_LINE" >> completed; READLINE_LINE=; echo saved$?; }; bind -x '"\\C-t": save'`,
    script: typedAt('bash --norc'),
  },
  zsh: {
    setup: `autoload compinit; compinit -u -D; eval "$(pipeline completion zsh)"
      save() { print -r -- $BUFFER >> completed; BUFFER=; echo saved$?; }; zle -N save; bindkey '^T' save`,
    script: typedAt('zsh -f'),
  },
  fish: {
    setup: `pipeline completion fish | source
      for line in (cat lines)
        set -l offered (complete -C $line | cut -f1)
        string replace -r '\\S+$' -- "$offered[1]" $line | read -l completed
        set -q offered[1]; and echo $completed; or echo $line
      end`,
    script: 'fish --no-config setup',
  },
};
const has = (program) => !spawnSync(program, ['--version']).error;

for (const [shell, { setup, script }] of Object.entries(SHELLS)) {
  describe.skipIf(lacks(`${shell} and zsh`, has(shell) && has('zsh')))(shell, () => {
    test('completes commands, flags, choices and files', async () => {
      const box = sandbox({ TERM: 'xterm' });
      const lines = CASES.map(([line]) => `${line}\n`).join('');
      for (const [name, text] of Object.entries({ setup, script, lines, 'nightly.yml': '' })) box.write(name, text);
      const { stdout, stderr } = await box.sh('zsh -f script', { env: { HOME: box.folder } });
      expect(stdout.trim().split(/ *\n/), stderr).toEqual(CASES.map(([, completed]) => completed));
    });
  });
}
