import {
  closeSync,
  existsSync,
  fdatasync,
  fdatasyncSync,
  openSync,
  readFileSync,
  truncateSync,
  writeFileSync,
} from 'node:fs';
import { Failure, type FailureFacts, toFailure } from '../core/errors.ts';
import { fileFailure } from '../core/files.ts';
import { Byte } from '../json/scan.ts';
import type { Json } from '../json/values.ts';
import type { Frame } from '../policy/call.ts';
import type { CallLog } from '../recipe/environment.ts';
import { Consequences } from './consequences.ts';
import { JOURNAL_VERSION, jobPath } from './job-store.ts';
import { seal, unseal } from './sealing.ts';

/** The first line: all that is needed to run the job again as it was. Its texts are sealed JSON strings. */
export interface JobStart {
  version: number;
  cwd: string;
  /** The recipe's file, and the text of each recipe that it uses. */
  file: string;
  texts: Record<string, string>;
  inputs: Record<string, string>;
  /** The inputs that were given with a secret in them. */
  withheld: string[];
  local?: boolean;
  url?: string;
  cacert?: string;
  lock?: string;
}

export interface Entry {
  path: string;
  time: string;
  /** Sealed JSON text. */
  result?: Json;
  failure?: { code: string; message: string; facts: FailureFacts };
  /** The step failed and was finalized. */
  finalized?: true;
}

const SYNC_EVERY = 200;

/** Every whole line. A crash may have cut the last one off. */
export function readJournal(id: string): { start?: JobStart; entries: Entry[]; length: number } {
  const bytes = existsSync(jobPath(id, 'journal')) ? readFileSync(jobPath(id, 'journal')) : Buffer.alloc(0);
  const lines: unknown[] = [];
  let length = 0;
  for (let end = bytes.indexOf(Byte.LineFeed); end >= 0; end = bytes.indexOf(Byte.LineFeed, length)) {
    try {
      lines.push(JSON.parse(bytes.toString('utf8', length, end)));
    } catch {
      break;
    }
    length = end + 1;
  }
  return { start: lines[0] as JobStart | undefined, entries: lines.slice(1) as Entry[], length };
}

/** A job's finished calls, one line each. A line is written before its result is used. */
export class Journal implements CallLog {
  private readonly finished = new Map<string, Entry>();
  private readonly rounds = new Map<string, number>();
  private descriptor: number | undefined;
  private timer: NodeJS.Timeout | undefined;

  constructor(private readonly id: string) {}

  begin(start: Omit<JobStart, 'version'>): void {
    this.append({ version: JOURNAL_VERSION, ...start });
  }

  resume(): void {
    const { entries, length } = readJournal(this.id);
    truncateSync(jobPath(this.id, 'journal'), length);
    const later = new Consequences();
    const seen = new Set<string>();
    for (const entry of entries.reverse()) {
      const { path, failure, finalized } = entry;
      if (finalized) this.rounds.set(path, this.round(path) + 1);
      if (finalized || seen.has(path)) continue;
      seen.add(path);
      if (!failure) later.add(path.split('/'));
      // A failure that later calls went on from is part of what the job did. Any other gets a new try.
      if (!failure || later.buildOn(path.split('/'))) this.finished.set(path, entry);
    }
  }

  async once({ path }: Frame, keepsFailure: boolean, call: () => Promise<Json | undefined>): Promise<Json | undefined> {
    const known = this.finished.get(path);
    this.finished.delete(path);
    if (known?.failure && keepsFailure)
      throw new Failure(known.failure.code, known.failure.message, known.failure.facts);
    const restored = known?.result && unseal(known.result, this.id);
    if (known && !known.failure && (restored || !known.result)) return restored;
    try {
      const result = await call();
      this.note({ path, result: result && seal(result, this.id) });
      return result;
    } catch (error) {
      const failure = toFailure(error);
      if (!failure.facts.fatal)
        this.note({ path, failure: { ...failure.toJSON(), facts: { status: failure.facts.status } } });
      throw error;
    }
  }

  round(path: string): number {
    return this.rounds.get(path) ?? 0;
  }

  async endRound(path: string): Promise<void> {
    this.note({ path, finalized: true });
  }

  close(): void {
    clearTimeout(this.timer);
    if (this.descriptor === undefined) return;
    fdatasyncSync(this.descriptor);
    closeSync(this.descriptor);
  }

  private note(entry: Omit<Entry, 'time'>): void {
    this.append({ ...entry, time: new Date().toISOString() });
  }

  /** A killed process loses nothing that was written. Syncing only bounds what a power cut repeats. */
  private append(line: object): void {
    try {
      this.descriptor ??= openSync(jobPath(this.id, 'journal'), 'a', 0o600);
      const { descriptor } = this;
      writeFileSync(descriptor, `${JSON.stringify(line)}\n`);
      this.timer ??= setTimeout(() => fdatasync(descriptor, () => (this.timer = undefined)), SYNC_EVERY);
    } catch (error) {
      throw fileFailure('write', jobPath(this.id, 'journal'), error);
    }
  }
}
