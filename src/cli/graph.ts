import { choice, toggle } from '../core/option-types.ts';
import { checkRecipe } from './check.ts';
import type { CommandDefinition } from './command.ts';
import { print } from './print.ts';
import { stopOptions } from './shared-options.ts';

const options = {
  format: choice(['text', 'mermaid'], { default: 'text', help: 'How to draw it.' }),
  mermaid: toggle({ help: 'Short for --format mermaid.' }),
  deadline: stopOptions.deadline,
};

export const graphCommand: CommandDefinition = {
  name: 'graph',
  arguments: '<RECIPE>',
  summary: "Draw a recipe's steps.",
  groups: { Drawing: options },
  examples: ['pipeline graph sync.yml', 'pipeline graph sync.yml --mermaid'],
  async run(invocation) {
    const { format, mermaid } = invocation.values(options);
    const { drawMermaid, drawText } = await import('../jobs/graph.ts');
    return print((mermaid || format === 'mermaid' ? drawMermaid : drawText)(await checkRecipe(invocation.words[0])));
  },
};
