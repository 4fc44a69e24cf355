/**
 * Appends all of some bytes or none. SIGKILL can end a write between two pages, and half a gzip member would hide all
 * that is appended after it. So a marker stands beside the file during each write, and the next run undoes that write.
 */

import {
  closeSync,
  fstatSync,
  ftruncateSync,
  lstatSync,
  openSync,
  readFileSync,
  rmSync,
  type Stats,
  statSync,
  truncateSync,
  writeFileSync,
} from 'node:fs';
import { dirname, join } from 'node:path';
import { quietly } from '../../core/errors.ts';
import type { ProcessMark } from '../../core/processes.ts';
import { isAlive, ownMark } from '../../core/processes.ts';
import { say } from '../../core/stderr.ts';

interface Marker {
  version: 1;
  writer: ProcessMark;
  start: number;
  end: number;
}

const PAGE = 4096;
/** A file that changed later than this after its marker has had another writer, whose bytes must stay. */
const LONGEST_WRITE = 1000;

let writer: ProcessMark | undefined;

function markerPath(path: string, { ino }: Stats): string {
  return join(dirname(path), `.pipeline-${ino}.appending`);
}

/** A draft needs no marker, because nobody goes on with it. */
export function append(path: string, bytes: Buffer, isDraft: boolean): void {
  const descriptor = openSync(path, 'a');
  // Another run that appends to this file may have been killed since our last write.
  if (!isDraft) undoTornWrite(path);
  const stats = fstatSync(descriptor);
  const { size: start } = stats;
  const mayTear = !isDraft && (start % PAGE) + bytes.length > PAGE;
  const isMarked = mayTear && mark(markerPath(path, stats), start, start + bytes.length);
  try {
    writeFileSync(descriptor, bytes);
  } catch (error) {
    // A full disk must not leave half a line either.
    ftruncateSync(descriptor, start);
    throw error;
  } finally {
    if (isMarked) quietly(() => rmSync(markerPath(path, stats)));
    closeSync(descriptor);
  }
}

/** False in a folder that is not writable, or if the name is taken: by another writer, or by someone's link. */
function mark(file: string, start: number, end: number): boolean {
  writer ??= ownMark();
  const marker: Marker = { version: 1, writer, start, end };
  try {
    writeFileSync(file, JSON.stringify(marker), { flag: 'wx' });
    return true;
  } catch {
    return false;
  }
}

/** The records of such a write were never acked, so they come again. */
export function undoTornWrite(path: string): void {
  const stats = statSync(path);
  const file = markerPath(path, stats);
  const marked = lstatSync(file, { throwIfNoEntry: false });
  if (!marked || marked.uid !== process.getuid?.()) return;
  const marker: Marker | undefined = quietly(() => JSON.parse(readFileSync(file, 'utf8')));
  if (marker && (marker.version !== 1 || isAlive(marker.writer))) return;
  const isTorn = marker && marker.start < stats.size && stats.size < marker.end && stats.size % PAGE === 0;
  if (isTorn && stats.mtimeMs - marked.mtimeMs < LONGEST_WRITE) {
    truncateSync(path, marker.start);
    say(`${path} ended in half a write of a run that was killed. That half is removed.`);
  }
  rmSync(file, { force: true });
}
