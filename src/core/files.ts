import { closeSync, fsyncSync, openSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { dirname, isAbsolute, join } from 'node:path';
import { causeOf, codeOf, Failure } from './errors.ts';

/** Stays relative where it can, so that messages name files as the user did. */
export function inFolder(folder: string, path: string): string {
  return isAbsolute(path) ? path : join(folder, path);
}

export function fileFailure(action: string, path: string, error: unknown): Failure {
  return error instanceof Failure
    ? error
    : new Failure('file', `cannot ${action} ${path}: ${causeOf(error)}`, { fatal: true });
}

export function readIfPresent(path: string): string | undefined {
  try {
    return readFileSync(path, 'utf8');
  } catch (error) {
    if (codeOf(error) === 'ENOENT') return undefined;
    throw fileFailure('read', path, error);
  }
}

/** After a crash the file holds the old text or the new, never a part. */
export function replaceFile(path: string, text: string): void {
  try {
    writeFileSync(`${path}.new`, text, { mode: 0o600, flush: true });
    renameSync(`${path}.new`, path);
    syncFolderOf(path);
  } catch (error) {
    throw fileFailure('write', path, error);
  }
}

/** A new or renamed file survives a power cut only once its folder is synced. */
export function syncFolderOf(path: string): void {
  const folder = openSync(dirname(path), 'r');
  try {
    fsyncSync(folder);
  } finally {
    closeSync(folder);
  }
}
