import { hash } from 'node:crypto';
import { existsSync, realpathSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { writeStderr } from '../core/stderr.ts';
import type { Run } from '../engine/run.ts';
import { stateFolder } from '../jobs/folders.ts';
import type { Job } from '../jobs/job.ts';
import type { JobOrigin } from '../jobs/origin.ts';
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
  const { input: inputs = new Map(), local, url, cacert, lock } = invocation.values(runOptions);
  const { file, pinned: recipe } = await locateRecipe(address);
  const texts = new Map<string, string>();
  return runFrom(
    { recipe, file, texts, inputs, local, url, cacert, lock: lock ? lockFileOf(address) : undefined },
    invocation,
  );
}

export async function resumeJob(invocation: Invocation): Promise<number> {
  const { input: inputs = new Map(), local, url, cacert } = invocation.values(runOptions);
  const given = { inputs, local, url, cacert: cacert && resolve(cacert) };
  const job = (await import('../jobs/job.ts')).Job.resume(invocation.words[0], given);
  const { recipe } = job.origin;
  // The checkout is only a cache, and may have been removed.
  if (!recipe.includes('***')) await locateRecipe(recipe);
  return runFrom(job.origin, invocation, job);
}

function lockFileOf(address: string): string {
  const name = hash('sha256', existsSync(address) ? realpathSync(address) : address);
  return join(stateFolder('locks'), name.slice(0, 16));
}

async function runFrom(origin: JobOrigin, invocation: Invocation, resumed?: Job): Promise<number> {
  const { dryRun } = invocation.values(runOptions);
  const { file, texts, inputs, local, url, cacert, lock } = origin;
  if (lock) process.on('exit', (await import('../core/lock.ts')).lock(lock, origin.recipe));
  const readText = (path: string): string => {
    if (!texts.has(path)) texts.set(path, readRecipeText(path));
    return texts.get(path) as string;
  };
  const recipe = loadRecipe(file, readText);
  const job = resumed ?? (isJob(recipe) && !dryRun ? new (await import('../jobs/job.ts')).Job(origin) : undefined);
  let planned: Run;
  return execute(recipe, invocation, {
    inputs,
    hooks(run) {
      planned = run;
      return { readText, journal: job?.journal, remote: local || dryRun ? undefined : remoteHook(url, cacert, run) };
    },
    onStart: () => job?.begin(recipe, planned.scope),
    onEnd(ending) {
      const command = job?.end(ending);
      // Not through `say`, which would mask the word that stands for a secret.
      if (command) writeStderr(`pipeline: resume it with: ${command}\n`);
    },
  });
}
