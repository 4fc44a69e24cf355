import { choice } from '../core/option-types.ts';
import type { CommandDefinition } from './command.ts';
import { print } from './print.ts';

const shell = choice(['bash', 'zsh', 'fish'], { required: true, help: 'The shell.' });

export const completionCommand: CommandDefinition = {
  name: 'completion',
  arguments: `<${shell.argument}>`,
  summary: 'Print a completion script for a shell.',
  description: 'It completes commands, flags and their choices, also for pull, process, push and msg.',
  groups: {},
  examples: [
    `echo 'eval "$(pipeline completion bash)"' >> ~/.bashrc`,
    `echo 'eval "$(pipeline completion zsh)"' >> ~/.zshrc   # after compinit`,
    'pipeline completion fish > ~/.config/fish/conf.d/pipeline.fish',
  ],
  async run({ words: [name] }) {
    const chosen = shell.parse({ value: name, place: '' });
    return print((await import('./completion-scripts.ts')).SCRIPTS[chosen]());
  },
};
