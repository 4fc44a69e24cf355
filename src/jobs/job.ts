import { existsSync } from 'node:fs';
import { isAbsolute } from 'node:path';
import { UsageError } from '../core/errors.ts';
import { lock } from '../core/lock.ts';
import { ownMark } from '../core/processes.ts';
import { redact } from '../core/secrets.ts';
import type { Ending } from '../engine/contracts.ts';
import type { Scope } from '../engine/item.ts';
import type { Recipe } from '../recipe/recipe.ts';
import { findJob, JOURNAL_VERSION, type JobRecord, jobPath, newJobId, pruneJobs, saveJob } from './job-store.ts';
import { type JobStart, Journal, readJournal } from './journal.ts';
import { type JobOrigin, originOf, type Resumption, resumeCommand, startOf } from './origin.ts';

const STATUS_OF_ENDING = { complete: 'completed', cut: 'completed', stopped: 'stopped', failed: 'failed' } as const;

/** One job's record and journal, from its start or resumption to its end. */
export class Job {
  readonly journal: Journal;
  private begun: { record: JobRecord; resumeCommand: string } | undefined;
  private unlock: (() => void) | undefined;

  constructor(
    readonly origin: JobOrigin,
    private readonly id = newJobId(),
    private readonly earlier?: JobStart & { startedAt: string },
  ) {
    this.journal = new Journal(id);
  }

  static resume(id: string, given: Resumption): Job {
    const { recipe, status, startedAt, process: runner } = findJob(id);
    if (status === 'running')
      throw new UsageError(`the job ${id} is still running, as process ${runner.pid} on ${runner.host}.`);
    if (status === 'completed') throw new UsageError(`the job ${id} has completed, so there is nothing to resume.`);
    const { start } = readJournal(id);
    if (!start) throw new UsageError(`the journal of ${id} has no beginning. Run its recipe again.`);
    if (existsSync(start.cwd)) process.chdir(start.cwd);
    else if (!isAbsolute(start.file))
      throw new UsageError(`the job ${id} ran in ${start.cwd}, which is gone. Put it back, or run the recipe anew.`);
    return new Job({ recipe, ...originOf(start, given, id) }, id, { ...start, startedAt });
  }

  begin({ name, inputs }: Recipe, values: Scope): void {
    const { id, origin, earlier } = this;
    if (earlier) this.unlock = lock(jobPath(id, 'journal'), `the job ${id}`);
    const start = earlier ?? startOf(origin, inputs, values, id);
    const record: JobRecord = {
      version: JOURNAL_VERSION,
      id,
      recipe: redact(origin.recipe),
      name,
      status: 'running',
      startedAt: earlier?.startedAt ?? new Date().toISOString(),
      process: ownMark(),
    };
    saveJob(record);
    if (earlier) this.journal.resume();
    else this.journal.begin(start);
    this.begun = { record, resumeCommand: resumeCommand(start, id) };
    pruneJobs();
  }

  /** Returns the command that resumes it, if there is something left to do. */
  end(ending: Ending): string | undefined {
    if (!this.begun) return undefined;
    this.journal.close();
    const status = STATUS_OF_ENDING[ending.kind];
    const error = ending.kind === 'failed' ? redact(ending.failure.describe()) : undefined;
    saveJob({ ...this.begun.record, status, endedAt: new Date().toISOString(), error });
    this.unlock?.();
    return status === 'completed' ? undefined : this.begun.resumeCommand;
  }
}
