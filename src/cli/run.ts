import { urlOption } from '../connectors/amqp/index.ts';
import { cacertOption } from '../connectors/authorities.ts';
import { toggle } from '../core/option-types.ts';
import type { CommandDefinition } from './command.ts';
import { JOB_SAMPLE, STREAM_SAMPLE } from './samples.ts';
import { dryRunOption, inputOption, RUNNING_GROUPS } from './shared-options.ts';

export const workerAccessOptions = {
  input: inputOption,
  local: toggle({ help: 'Make every call here, also those that name a node.' }),
  url: { ...urlOption, help: 'The broker that the workers use. By default $AMQP_URL, else amqp://localhost.' },
  cacert: cacertOption,
};

export const runOptions = {
  ...workerAccessOptions,
  lock: toggle({ help: 'Fail at once if this recipe is already running with --lock.' }),
  dryRun: dryRunOption,
};

export const runCommand: CommandDefinition = {
  name: 'run',
  arguments: '<RECIPE>',
  summary: 'Run a recipe.',
  description:
    'RECIPE is a file, or git+URL#REF:PATH. A recipe without a source is a job: it is journalled, and can be resumed.',
  groups: { Recipe: runOptions, ...RUNNING_GROUPS },
  examples: [
    'pipeline run sync.yml --input since=2026-01-01',
    'pipeline run sync.yml --dry-run',
    "pipeline run 'git+https://git.test/ops.git#main:nightly.yml' --lock",
  ],
  samples: [STREAM_SAMPLE, JOB_SAMPLE],
  run: async (invocation) => (await import('./run-recipe.ts')).runRecipe(invocation),
};
