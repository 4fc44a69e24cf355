import { createHash } from 'node:crypto';
import { join, resolve } from 'node:path';
import { say } from '../core/stderr.ts';
import { stateFolder } from '../jobs/folders.ts';
import type { Job, JobOrigin } from '../jobs/job.ts';
import { remoteHook } from '../jobs/remote.ts';
import { loadRecipe } from '../recipe/load.ts';
import { isJob } from '../recipe/plan.ts';
import { readRecipeText } from '../recipe/yaml.ts';
import type { Invocation } from './command.ts';
import { execute } from './execute.ts';
import { runOptions } from './run.ts';

/** A recipe's file, checked out first if it is in git. */
export async function locateRecipe(address: string): Promise<{ file: string; pinned: string }> {
  return address.startsWith('git+')
    ? (await import('../jobs/git.ts')).checkOut(address)
    : { file: address, pinned: resolve(address) };
}

export async function runRecipe(invocation: Invocation): Promise<number> {
  const [address] = invocation.words;
  const { input: inputs = new Map(), local, lock } = invocation.values(runOptions);
  const { file, pinned } = await locateRecipe(address);
  if (lock) {
    const name = createHash('sha256')
      .update(address.startsWith('git+') ? address : pinned)
      .digest('hex')
      .slice(0, 16);
    process.on('exit', (await import('../core/lock.ts')).lock(join(stateFolder('locks'), name), address));
  }
  return runFrom({ recipe: pinned, file, texts: new Map(), inputs, local }, invocation);
}

export async function resumeJob(invocation: Invocation): Promise<number> {
  const { input = new Map(), local } = invocation.values(runOptions);
  const job = (await import('../jobs/job.ts')).Job.resume(invocation.words[0], input);
  if (job.origin.recipe.startsWith('git+') && !job.origin.recipe.includes('***')) await locateRecipe(job.origin.recipe);
  return runFrom({ ...job.origin, local: local ?? job.origin.local }, invocation, job);
}

async function runFrom(origin: JobOrigin, invocation: Invocation, resumed?: Job): Promise<number> {
  const { url, cacert, dryRun } = invocation.values(runOptions);
  const { file, texts, inputs, local } = origin;
  const readText = (path: string): string => {
    if (!texts.has(path)) texts.set(path, readRecipeText(path));
    return texts.get(path) as string;
  };
  const recipe = loadRecipe(file, readText);
  const job = resumed ?? (isJob(recipe) && !dryRun ? new (await import('../jobs/job.ts')).Job(origin) : undefined);
  return execute(recipe, invocation, {
    inputs,
    hooks: (run) => ({
      readText,
      journal: job?.journal,
      remote: local || dryRun ? undefined : remoteHook(url, cacert, run),
    }),
    onStart: () => job?.begin(recipe.name),
    onEnd(ending) {
      if (job?.end(ending)) say(`resume it with: pipeline job resume ${job.id}`);
    },
  });
}
