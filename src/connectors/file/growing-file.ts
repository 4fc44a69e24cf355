import { createHash, type Hash } from 'node:crypto';
import { closeSync, fstatSync, openSync, readSync, statSync } from 'node:fs';
import type { Cancel } from '../../core/cancel.ts';
import { Failure } from '../../core/errors.ts';
import { fileFailure } from '../../core/files.ts';
import { nextTurn, pause } from '../../core/wait.ts';
import { Byte } from '../../json/scan.ts';

const CHUNK_SIZE = 64 * 1024;
export const POLL_EVERY = 50;
/** A writer goes on with a renamed log until it is told to reopen it. */
const QUIET_AFTER_ROTATION = 500;
const WITNESS_LENGTH = 256;

/** What has been read of a file, so that a later run can tell whether it is still the same. */
export interface Fingerprint {
  length: number;
  sha256: string;
}

export function inodeOf(path: string): string | undefined {
  return statSync(path, { bigint: true, throwIfNoEntry: false })?.ino.toString();
}

/** A file that others may append to, truncate or replace while it is read. */
export class GrowingFile {
  readonly inode: string;
  position = 0;
  /** When another file took its name. */
  replacedAt = Number.POSITIVE_INFINITY;
  private readonly descriptor: number;
  private hash: Hash = createHash('sha256');
  /** The last bytes read. If they change, the file was truncated and has grown again. */
  private witness: Buffer = Buffer.alloc(0);

  constructor(readonly path: string) {
    try {
      if (!statSync(path).isFile())
        throw new Failure('file', `${path} is not a regular file, so it cannot be followed or read again.`);
      this.descriptor = openSync(path, 'r');
    } catch (error) {
      throw fileFailure('read', path, error);
    }
    this.inode = String(fstatSync(this.descriptor, { bigint: true }).ino);
  }

  get size(): number {
    return fstatSync(this.descriptor).size;
  }

  /** Milliseconds since it was last written to. */
  get age(): number {
    return Date.now() - fstatSync(this.descriptor).mtimeMs;
  }

  get isGzip(): boolean {
    return this.readAt(0, 2).toString('hex') === '1f8b';
  }

  get fingerprint(): Fingerprint {
    return { length: this.position, sha256: this.hash.copy().digest('hex') };
  }

  async startsWith({ length, sha256 }: Fingerprint): Promise<boolean> {
    if (length > this.size) return false;
    const hash = createHash('sha256');
    for (let at = 0; at < length; at += CHUNK_SIZE * 8) {
      hash.update(this.readAt(at, Math.min(CHUNK_SIZE * 8, length - at)));
      await nextTurn();
    }
    return hash.digest('hex') === sha256;
  }

  /** Whether a line that had no line feed at `length` has grown since. */
  continuesLineAt(length: number): boolean {
    return length > 0 && /^[^\n][^\r\n]/.test(this.readAt(length - 1, 2).toString('latin1'));
  }

  /** Goes to the start of the last, unfinished line. Returns the first line, which may be a header. */
  skipToEnd(): Buffer {
    const { size } = this;
    const tailStart = Math.max(size - CHUNK_SIZE * 16, 0);
    this.position = tailStart + this.readAt(tailStart, size - tailStart).lastIndexOf(Byte.LineFeed) + 1;
    this.witness = this.readAt(Math.max(this.position - WITNESS_LENGTH, 0), Math.min(this.position, WITNESS_LENGTH));
    const head = this.readAt(0, Math.min(this.position, CHUNK_SIZE));
    return head.subarray(0, head.indexOf(Byte.LineFeed) + 1);
  }

  /** Up to the present end. With `follow`, until the file is truncated or another takes its name. */
  async *chunks(follow: boolean, stop: Cancel): AsyncGenerator<Buffer> {
    const end = follow ? Number.POSITIVE_INFINITY : this.size;
    while (this.position < end) {
      stop.throwIfCancelled();
      const known = this.witness.length;
      const read = this.readAt(this.position - known, known + Math.min(CHUNK_SIZE, end - this.position));
      if (!read.subarray(0, known).equals(this.witness)) break;
      if (read.length > known) {
        this.position += read.length - known;
        this.hash.update(read.subarray(known));
        this.witness = Buffer.from(read.subarray(-WITNESS_LENGTH));
        yield read.subarray(known);
        await nextTurn();
      } else {
        if (!follow || Math.min(Date.now() - this.replacedAt, Math.abs(this.age)) > QUIET_AFTER_ROTATION) break;
        await pause(POLL_EVERY, stop);
      }
    }
  }

  close(): void {
    closeSync(this.descriptor);
  }

  private readAt(position: number, length: number): Buffer {
    const bytes = Buffer.allocUnsafe(length);
    return bytes.subarray(0, readSync(this.descriptor, bytes, 0, length, position));
  }
}
