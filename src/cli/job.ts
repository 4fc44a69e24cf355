import { hostname } from 'node:os';
import { Failure, UsageError } from '../core/errors.ts';
import { isAlive } from '../core/processes.ts';
import { rest } from '../core/wait.ts';
import type { JobRecord } from '../jobs/job-store.ts';
import { toJson } from '../json/text.ts';
import { parse, stringify } from '../json/values.ts';
import type { CommandDefinition } from './command.ts';
import { print, printRecords } from './print.ts';
import { workerAccessOptions } from './run.ts';
import { RUNNING_GROUPS, stopOptions } from './shared-options.ts';

const groups = { Running: { deadline: stopOptions.deadline } };

function shown({ id, recipe, name, status, startedAt, endedAt, error }: JobRecord): object {
  return { id, recipe, name, status, startedAt, endedAt, error };
}

export const jobListCommand: CommandDefinition = {
  name: 'job list',
  arguments: '',
  summary: 'Print a record for each job, oldest first.',
  description: 'Its status is running, completed, failed or stopped.',
  groups,
  examples: ['pipeline job list | push --format table'],
  run: async () => printRecords((await import('../jobs/job-store.ts')).listJobs().map(shown)),
};

export const jobShowCommand: CommandDefinition = {
  name: 'job show',
  arguments: '<ID>',
  summary: 'Print a job with its inputs and finished calls.',
  groups,
  examples: ['pipeline job show 20270104-120000-3fa2c1'],
  async run({ words: [id] }) {
    const job = (await import('../jobs/job-store.ts')).findJob(id);
    const { start, entries } = (await import('../jobs/journal.ts')).readJournal(id);
    const shownValue = (json: string | undefined): unknown => json && (toJson(json) ? parse(json) : json);
    const inputs = Object.fromEntries(
      Object.entries(start?.inputs ?? {}).map(([name, json]) => [name, shownValue(json)]),
    );
    const calls = entries
      .filter((entry) => !entry.finalized)
      .map(({ path, time, result, failure }) => ({ path, time, result: shownValue(result), error: failure?.message }));
    return print(`${stringify({ ...shown(job), inputs, calls })}\n`);
  },
};

export const jobStopCommand: CommandDefinition = {
  name: 'job stop',
  arguments: '<ID>',
  summary: 'Stop a running job, and end its calls.',
  description: 'Its tasks on workers end too. It can be resumed.',
  groups,
  examples: ['pipeline job stop 20270104-120000-3fa2c1'],
  async run({ words: [id] }) {
    const { findJob } = await import('../jobs/job-store.ts');
    const { status, process: runner } = findJob(id);
    if (status !== 'running') throw new Failure('job', `the job ${id} is not running. It is ${status}.`);
    if (runner.host !== hostname()) throw new UsageError(`the job ${id} runs on ${runner.host}. Stop it there.`);
    process.kill(runner.pid, 'SIGUSR2');
    while (isAlive(runner) && findJob(id).status === 'running') await rest(20);
    return 0;
  },
};

export const jobResumeCommand: CommandDefinition = {
  name: 'job resume',
  arguments: '<ID>',
  summary: 'Go on with a failed or stopped job.',
  description:
    'It repeats no call that finished, and runs the recipe as it was at the start. Secret inputs must be given again.',
  groups: { Job: workerAccessOptions, ...RUNNING_GROUPS },
  examples: ['pipeline job resume 20270104-120000-3fa2c1'],
  run: async (invocation) => (await import('./run-recipe.ts')).resumeJob(invocation),
};
