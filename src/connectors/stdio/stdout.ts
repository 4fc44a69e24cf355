import { closeSync, constants, fdatasyncSync, fstatSync, openSync, readSync, write, writeSync } from 'node:fs';
import { Socket } from 'node:net';
import { isatty } from 'node:tty';
import { promisify } from 'node:util';
import { codeOf, Failure } from '../../core/errors.ts';
import { fileFailure } from '../../core/files.ts';
import { terminal } from '../../core/stderr.ts';
import { rest } from '../../core/wait.ts';

/** Not an error: the reader has what it wanted. */
export const READER_GONE = new Failure('cut', 'the reader closed the pipe', { fatal: true });

const OWN_END = '/proc/self/fd/1';

/** The one way to stdout. No write blocks the event loop, which would starve heartbeats and signals. */
class Stdout {
  /** Only a `pipe` can be looked into. */
  readonly kind: 'pipe' | 'stream' | 'terminal' | 'file' | 'device';
  private readonly descriptor: number = 1;
  private socket: Socket | undefined;
  private last: Promise<void> = Promise.resolve();
  private unread: Buffer | undefined;

  constructor() {
    const stats = fstatSync(1);
    if (stats.isFile()) this.kind = 'file';
    else if (stats.isFIFO() || stats.isSocket()) this.kind = 'stream';
    else this.kind = isatty(1) ? 'terminal' : 'device';
    try {
      // Our own opening of a pipe stays non-blocking, whatever the neighbours do to theirs.
      if (stats.isFIFO()) this.descriptor = openSync(OWN_END, constants.O_WRONLY | constants.O_NONBLOCK);
      if (stats.isFIFO()) this.kind = 'pipe';
    } catch {
      // It stays a stream.
    }
  }

  /** Resolves once the bytes have left this process. Writes never interleave. */
  write(bytes: Uint8Array): Promise<void> {
    const done = this.last.then(() => this.writeAll(bytes)).catch(explain);
    this.last = done.catch(() => {});
    return done;
  }

  /** In this thread, like the write before it. A detour through the thread pool delays every ack. */
  sync(): void {
    try {
      if (this.kind === 'file') fdatasyncSync(1);
    } catch (error) {
      explain(error);
    }
  }

  /** Writes what fits into the pipe right now, and returns how much that was. */
  offer(bytes: Uint8Array): number {
    try {
      return writeSync(this.descriptor, bytes);
    } catch (error) {
      return codeOf(error) === 'EAGAIN' ? 0 : explain(error);
    }
  }

  /** Takes out of the pipe what its reader has not read yet. The caller writes it back. */
  takeUnread(): Buffer {
    this.unread ??= Buffer.allocUnsafeSlow(2 ** 20);
    const end = openSync(OWN_END, constants.O_RDONLY | constants.O_NONBLOCK);
    try {
      return Buffer.from(this.unread.subarray(0, readSync(end, this.unread)));
    } catch (error) {
      return codeOf(error) === 'EAGAIN' ? Buffer.alloc(0) : explain(error);
    } finally {
      closeSync(end);
    }
  }

  /** Whether the reader has read all that was written. Throws if it has gone and left some. */
  async isTaken(): Promise<boolean> {
    const unread = this.takeUnread();
    if (unread.length > 0) await this.write(unread.subarray(this.offer(unread)));
    return unread.length === 0;
  }

  private async writeAll(bytes: Uint8Array): Promise<void> {
    if (this.kind === 'pipe' || this.kind === 'stream') {
      const left = this.kind === 'pipe' && bytes.length > 0 ? bytes.subarray(this.offer(bytes)) : bytes;
      if (left.length === 0) return;
      this.socket ??= new Socket({ fd: this.descriptor, readable: false, writable: true }).on('error', () => {});
      return new Promise((resolve, reject) => this.socket?.write(left, (error) => (error ? reject(error) : resolve())));
    }
    if (this.kind === 'terminal') terminal.clear?.();
    for (let written = 0; written < bytes.length; ) {
      written +=
        this.kind === 'terminal' ? await this.writeTerminal(bytes.subarray(written)) : writeSync(1, bytes, written);
    }
  }

  /** On the thread pool, because a paused terminal blocks its writer. */
  private async writeTerminal(bytes: Uint8Array): Promise<number> {
    try {
      return (await promisify(write)(1, bytes)).bytesWritten;
    } catch (error) {
      if (codeOf(error) !== 'EAGAIN') throw error;
      await rest(5);
      return 0;
    }
  }
}

function explain(error: unknown): never {
  throw ['EPIPE', 'ECONNRESET', 'ERR_STREAM_DESTROYED'].includes(codeOf(error) ?? '')
    ? READER_GONE
    : fileFailure('write', 'stdout', error);
}

let opened: Stdout | undefined;

export function stdout(): Stdout {
  opened ??= new Stdout();
  return opened;
}
