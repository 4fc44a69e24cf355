import { existsSync } from 'node:fs';
import { UsageError } from '../core/errors.ts';
import { lock } from '../core/lock.ts';
import { ownMark } from '../core/processes.ts';
import { isSecretName, redact, rememberSecret, secretsIn } from '../core/secrets.ts';
import type { Ending } from '../engine/contracts.ts';
import { readRecipeText } from '../recipe/yaml.ts';
import { findJob, JOURNAL_VERSION, type JobRecord, jobPath, newJobId, pruneJobs, saveJob } from './job-store.ts';
import { type JobStart, Journal, readJournal } from './journal.ts';
import { seal, unseal } from './sealing.ts';

/** What a job is run from. */
export interface JobOrigin {
  /** For people: a path, or a git address with its commit. */
  recipe: string;
  file: string;
  texts: Map<string, string>;
  inputs: Map<string, string>;
  local?: boolean;
}

/** One job's record and journal, from its start or resumption to its end. */
export class Job {
  readonly journal: Journal;
  private record: JobRecord | undefined;
  private unlock: (() => void) | undefined;

  constructor(
    readonly origin: JobOrigin,
    readonly id = newJobId(),
    private readonly earlier?: JobRecord,
  ) {
    this.journal = new Journal(id);
  }

  /** `given` are inputs that the journal does not hold, because they are secret. */
  static resume(id: string, given: Map<string, string>): Job {
    const record = findJob(id);
    if (record.status === 'running')
      throw new UsageError(
        `the job ${id} is still running, as process ${record.process.pid} on ${record.process.host}.`,
      );
    if (record.status === 'completed')
      throw new UsageError(`the job ${id} has completed, so there is nothing to resume.`);
    const { start } = readJournal(id);
    if (!start) throw new UsageError(`the journal of ${id} has no beginning. Run its recipe again.`);
    if (existsSync(start.cwd)) process.chdir(start.cwd);
    for (const [name, value] of given) (isSecretName(name) ? [value] : secretsIn(value)).forEach(rememberSecret);
    return new Job(
      {
        recipe: record.recipe,
        file: start.file,
        texts: textsOf(start, id),
        inputs: inputsOf(start, id, given),
        local: start.local,
      },
      id,
      record,
    );
  }

  begin(name: string | undefined): void {
    const { id, origin } = this;
    if (this.earlier) this.unlock = lock(jobPath(id, 'journal'), `the job ${id}`);
    const startedAt = this.earlier?.startedAt ?? new Date().toISOString();
    this.record = {
      version: JOURNAL_VERSION,
      id,
      recipe: redact(origin.recipe),
      name,
      status: 'running',
      startedAt,
      process: ownMark(),
    };
    saveJob(this.record);
    if (this.earlier) {
      this.journal.resume();
      return;
    }
    for (const text of origin.texts.values()) secretsIn(text).forEach(rememberSecret);
    const sealed = (texts: Map<string, string>): Record<string, string> =>
      Object.fromEntries([...texts].map(([key, text]) => [key, seal(JSON.stringify(text), id)]));
    this.journal.begin({
      cwd: process.cwd(),
      file: origin.file,
      texts: sealed(origin.texts),
      inputs: sealed(origin.inputs),
      local: origin.local,
    });
    pruneJobs();
  }

  /** Returns whether there is something to resume. */
  end(ending: Ending): boolean {
    if (!this.record) return false;
    this.journal.close();
    const status = ({ complete: 'completed', cut: 'completed', stopped: 'stopped', failed: 'failed' } as const)[
      ending.kind
    ];
    saveJob({
      ...this.record,
      status,
      endedAt: new Date().toISOString(),
      error: ending.kind === 'failed' ? redact(ending.failure.describe()) : undefined,
    });
    this.unlock?.();
    return status !== 'completed';
  }
}

function textsOf({ texts }: JobStart, id: string): Map<string, string> {
  const restored = Object.entries(texts).map(([path, sealed]): [string, string] => {
    // A token that is written into a recipe is found again in that file as it is now.
    if (existsSync(path)) secretsIn(readRecipeText(path)).forEach(rememberSecret);
    const text = unseal(sealed, id);
    if (!text)
      throw new UsageError(
        `${path} held a secret, which the journal does not keep and the file no longer has. Put it back, or run the recipe anew.`,
      );
    return [path, JSON.parse(text)];
  });
  return new Map(restored);
}

function inputsOf({ inputs }: JobStart, id: string, given: Map<string, string>): Map<string, string> {
  const restored = Object.entries(inputs).map(([name, sealed]): [string, string] => {
    const text = given.get(name) ?? JSON.parse(unseal(sealed, id) ?? 'null');
    if (text === null)
      throw new UsageError(
        `the journal does not keep secrets. Give this one again: pipeline job resume ${id} --input ${name}=VALUE`,
      );
    return [name, text];
  });
  return new Map([...restored, ...given]);
}
