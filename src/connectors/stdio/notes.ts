/**
 * A command that writes into a pipe leaves a note beside it, because the end of a pipe looks the same after a crash.
 * The note is there before the first byte and is settled before the last, so the reader needs no timeout.
 */

import { readFileSync, renameSync, writeFileSync } from 'node:fs';
import { quietly } from '../../core/errors.ts';
import { startOf } from '../../core/processes.ts';
import { forecastPath } from './forecast.ts';
import { folderIsPrivate, listFolder, pipePrefix, remove, sweep } from './pipe-folder.ts';

export interface NoteFacts {
  consumes?: boolean;
  rereadable?: boolean;
  format?: string;
  /** It has a record waiting for a receipt, and will connect as soon as someone listens. */
  wantsLink?: boolean;
}

/** `doubtful`: it did its work, but its own input was empty for no known reason. */
export type Verdict = 'clean' | 'doubtful' | 'broken';

export interface Note extends NoteFacts {
  /** Nothing while the writer runs, and after it was killed. */
  verdict?: Verdict;
  pid?: number;
}

let own: { prefix: string; facts: NoteFacts } | undefined;

export function openNote(): void {
  const prefix = pipePrefix(1);
  if (!prefix || !folderIsPrivate()) return;
  own = { prefix, facts: {} };
  updateNote({});
}

export function updateNote(facts: NoteFacts): void {
  if (!own) return;
  const { prefix } = own;
  const text = JSON.stringify(Object.assign(own.facts, facts));
  quietly(() => writeFileSync(prefix + process.pid, text));
}

export function closeNote(verdict: Verdict): void {
  if (!own) return;
  const { prefix } = own;
  own = undefined;
  quietly(() => renameSync(prefix + process.pid, prefix + verdict));
  sweep(prefix);
}

export function readNotes(prefix: string): Note[] {
  return notePaths(prefix).map((path) => {
    const name = path.slice(prefix.length);
    const facts: NoteFacts = quietly(() => JSON.parse(readFileSync(path, 'utf8'))) ?? {};
    return Number(name) ? { ...facts, pid: Number(name) } : { ...facts, verdict: name as Verdict };
  });
}

export function isWriting({ pid }: Note): boolean {
  return pid !== undefined && startOf(pid) !== undefined;
}

export function removeNotes(prefix: string): void {
  [...notePaths(prefix), forecastPath(prefix)].forEach(remove);
}

function notePaths(prefix: string): string[] {
  return listFolder().filter((path) => path.startsWith(prefix) && !/\.(?:socket|forecast)/.test(path));
}
