import { existsSync, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { lockSync } from 'proper-lockfile';
import { codeOf, Failure } from './errors.ts';
import { fileFailure, readIfPresent } from './files.ts';
import { isAlive, ownMark, type ProcessMark } from './processes.ts';
import { block } from './wait.ts';

/** How long the lock of a process that died on another host lasts. */
const STALE_AFTER = 30_000;
/** A holder writes its name right after it takes the lock. */
const NAMED_WITHIN = 1000;

/** Takes the lock beside `path`, or fails at once and names the holder. Returns the function that frees it. */
export function lock(path: string, what: string): () => void {
  const holderFile = `${path}.holder`;
  const holder = existsSync(`${path}.lock`) ? awaitHolder(holderFile) : undefined;
  try {
    // The library would make us wait out the lock of a killed process.
    if (holder === 'nobody' || (holder && !isAlive(holder))) {
      for (const stale of [holderFile, `${path}.lock`]) rmSync(stale, { recursive: true, force: true });
    }
    mkdirSync(dirname(path), { recursive: true });
    const unlock = lockSync(path, { realpath: false, stale: STALE_AFTER, onCompromised: () => {} });
    writeFileSync(holderFile, JSON.stringify(ownMark()));
    return () => {
      rmSync(holderFile, { force: true });
      unlock();
    };
  } catch (error) {
    if (codeOf(error) !== 'ELOCKED') throw fileFailure('lock', path, error);
    const who = typeof holder === 'object' ? `process ${holder.pid} on ${holder.host}` : 'another process';
    throw new Failure('locked', `${what} is locked by ${who}. Wait for that run to end, or stop it.`, { fatal: true });
  }
}

/** `nobody` if the holder was killed before it wrote its name, or while it let go. */
function awaitHolder(file: string): ProcessMark | 'nobody' {
  for (let waited = 0; waited < NAMED_WITHIN; waited += 10) {
    const text = readIfPresent(file);
    if (text) return JSON.parse(text);
    block(10);
  }
  return 'nobody';
}
