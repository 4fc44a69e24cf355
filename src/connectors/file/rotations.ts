import type { Cancel } from '../../core/cancel.ts';
import { GrowingFile, inodeOf, POLL_EVERY } from './growing-file.ts';

/** The files that bear a name, in turn. Each is opened as it appears, so that none slips by while an older one is read. */
export async function* rotations(path: string, stop: Cancel): AsyncGenerator<GrowingFile> {
  const files = [new GrowingFile(path)];
  const watcher = setInterval(() => {
    const newest = files[files.length - 1];
    try {
      if (inodeOf(path) === newest.inode) return;
      files.push(new GrowingFile(path));
      newest.replacedAt = Date.now();
    } catch {
      // The new file is not there yet, or not readable yet.
    }
  }, POLL_EVERY);
  try {
    while (!stop.reason) {
      yield files[0];
      // A file that ended without a successor was truncated.
      if (files.length === 1) files.push(new GrowingFile(path));
      files.shift()?.close();
    }
  } finally {
    clearInterval(watcher);
    for (const file of files) file.close();
  }
}
