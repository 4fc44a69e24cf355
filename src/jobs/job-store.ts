import { mkdirSync, readdirSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { Failure, UsageError } from '../core/errors.ts';
import { fileFailure, readIfPresent, replaceFile } from '../core/files.ts';
import { didYouMean } from '../core/nearest.ts';
import { isAlive, type ProcessMark } from '../core/processes.ts';
import { toJson } from '../json/text.ts';
import { stateFolder } from './folders.ts';

export const JOURNAL_VERSION = 1;
const KEPT_PER_RECIPE = 50;
const KEPT_FOR = 30 * 86_400_000;
/** A completed job's calls are only for looking at, and may be large. */
const LARGEST_COMPLETED_JOURNAL = 2 ** 20;

export interface JobRecord {
  version: number;
  id: string;
  recipe: string;
  name?: string;
  status: 'running' | 'completed' | 'failed' | 'stopped';
  startedAt: string;
  endedAt?: string;
  error?: string;
  process: ProcessMark;
}

export function jobPath(id: string, kind: 'json' | 'journal'): string {
  return join(stateFolder('jobs'), `${id}.${kind}`);
}

/** Sorts by time. */
export function newJobId(): string {
  return `${new Date()
    .toISOString()
    .replace(/[-:]|\..*/g, '')
    .replace('T', '-')}-${crypto.randomUUID().slice(0, 6)}`;
}

export function saveJob(job: JobRecord): void {
  try {
    mkdirSync(stateFolder('jobs'), { recursive: true, mode: 0o700 });
  } catch (error) {
    const { message } = fileFailure('keep a journal in', stateFolder('jobs'), error);
    throw new Failure('file', `${message}. Set $XDG_STATE_HOME to a folder that you can write to.`);
  }
  replaceFile(jobPath(job.id, 'json'), `${JSON.stringify(job)}\n`);
  const size = statSync(jobPath(job.id, 'journal'), { throwIfNoEntry: false })?.size ?? 0;
  if (job.status === 'completed' && size > LARGEST_COMPLETED_JOURNAL) rmSync(jobPath(job.id, 'journal'));
}

function jobIds(): string[] {
  const names = statSync(stateFolder('jobs'), { throwIfNoEntry: false }) ? readdirSync(stateFolder('jobs')) : [];
  return names.filter((name) => name.endsWith('.json')).map((name) => name.slice(0, -'.json'.length));
}

/** A job whose process was killed could not say so itself. */
function readJob(id: string): JobRecord | undefined {
  const job: JobRecord | null = JSON.parse(toJson(readIfPresent(jobPath(id, 'json')) ?? '') ?? 'null');
  if (!job) return undefined;
  return job.status === 'running' && !isAlive(job.process)
    ? { ...job, status: 'failed', error: 'its process was killed' }
    : job;
}

/** Oldest first. */
export function listJobs(): JobRecord[] {
  return jobIds()
    .flatMap((id) => readJob(id) ?? [])
    .sort((a, b) => (a.startedAt < b.startedAt ? -1 : 1));
}

export function findJob(id: string): JobRecord {
  const job = /^[\w-]+$/.test(id) ? readJob(id) : undefined;
  if (!job) throw new UsageError(`there is no job "${id}".${didYouMean(id, jobIds()) || ' See: pipeline job list'}`);
  if (job.version > JOURNAL_VERSION)
    throw new Failure('journal', `the job ${id} is from a newer release. Upgrade pipeline.`);
  return job;
}

/** Completed and unfinished jobs are counted apart, so that successes never push out a job that could be resumed. */
export function pruneJobs(): void {
  if (jobIds().length <= KEPT_PER_RECIPE) return;
  const counts = new Map<string, number>();
  for (const { id, recipe, status, startedAt, endedAt = startedAt } of listJobs().reverse()) {
    const group = `${status === 'completed'} ${recipe.replace(/#\w+:/, '#')}`;
    const count = (counts.get(group) ?? 0) + 1;
    counts.set(group, count);
    if (status === 'running' || (count <= KEPT_PER_RECIPE && Date.now() - Date.parse(endedAt) < KEPT_FOR)) continue;
    for (const kind of ['journal', 'json'] as const) rmSync(jobPath(id, kind), { force: true });
  }
}
