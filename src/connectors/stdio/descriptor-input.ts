import { constants, createReadStream, fstatSync, openSync, readSync } from 'node:fs';
import { Socket, type SocketConstructorOpts } from 'node:net';
import { isatty } from 'node:tty';
import type { Cancel } from '../../core/cancel.ts';
import { codeOf } from '../../core/errors.ts';
import { nextTurn } from '../../core/wait.ts';
import { BLOCK_SIZE, recycle, takeBlock } from '../../engine/blocks.ts';
import { Byte } from '../../json/scan.ts';
import { lineEndAfter } from './ranges.ts';

const CHUNK_SIZE = 64 * 1024;
/** A live trickle must not pin a whole block for each line. */
const SMALLEST_BLOCK = 16 * 1024;

/** Reads a file, pipe, socket or terminal without ever blocking, and hands on what there is as soon as input pauses. */
export class DescriptorInput implements AsyncIterable<Buffer> {
  bytesRead = 0;
  /** Of a regular file. What is appended later is left for the next run. */
  readonly size: number | undefined;
  readonly isFile: boolean;
  private end: number;
  private usesBlocks = false;
  private socket: Socket | undefined;
  private arrival: { resolve(bytes: Buffer): void; reject(error: unknown): void } | undefined;

  constructor(
    public descriptor: number,
    private readonly stop: Cancel,
  ) {
    const stats = fstatSync(descriptor);
    this.isFile = stats.isFile();
    this.size = (this.isFile && stats.size) || undefined;
    this.end = this.size ?? Number.POSITIVE_INFINITY;
    if (!stats.isFIFO() && !stats.isSocket()) return;
    try {
      // Our own opening of a pipe can be made non-blocking without the neighbours noticing.
      this.descriptor = openSync(`/proc/self/fd/${descriptor}`, constants.O_RDONLY | constants.O_NONBLOCK);
    } catch {
      this.openSocket();
    }
  }

  useBlocks(): void {
    this.usesBlocks = true;
  }

  /** Ends the chunks of a file at their next line feed. Returns where the rest starts, which the caller then reads. */
  endChunks(): number {
    this.end = lineEndAfter(this.descriptor, this.bytesRead, this.end);
    return this.end;
  }

  async *[Symbol.asyncIterator](): AsyncGenerator<Buffer> {
    if (isatty(this.descriptor)) return yield* this.readTerminal();
    let block = takeBlock();
    let length = 0;
    let ended = false;
    try {
      while (!ended) {
        this.stop.throwIfCancelled();
        const room = this.usesBlocks ? BLOCK_SIZE : CHUNK_SIZE;
        const carried = length;
        for (let count = 1; length < room && count > 0; length += Math.max(count, 0)) {
          count = this.readNow(block, length, room);
          ended = count === 0;
        }
        if (length === carried && !ended) {
          const arrived = await this.stop.race(this.nextArrival());
          length += arrived.copy(block, length);
          this.bytesRead += arrived.length;
          ended = arrived.length === 0;
        }
        // Chunks end with a line where they can, so that nobody has to join them.
        const end = (!ended && block.lastIndexOf(Byte.LineFeed, length - 1) + 1) || length;
        const handsOver = this.usesBlocks && end >= SMALLEST_BLOCK;
        const chunk = handsOver ? block.subarray(0, end) : Buffer.from(block.subarray(0, end));
        const next = handsOver ? takeBlock() : block;
        length = block.copy(next, 0, end, length);
        block = next;
        if (end > 0) yield chunk;
        if (!ended) await nextTurn();
      }
    } finally {
      recycle(block);
    }
  }

  /** Bytes read; 0 at the end, and -1 if there are none yet. */
  private readNow(block: Buffer, offset: number, end: number): number {
    try {
      const count =
        this.remaining === 0
          ? 0
          : readSync(this.descriptor, block, offset, Math.min(end - offset, this.remaining), null);
      this.bytesRead += count;
      return count;
    } catch (error) {
      if (codeOf(error) === 'EAGAIN') return -1;
      throw error;
    }
  }

  private get remaining(): number {
    return this.end - this.bytesRead;
  }

  /** Empty at the end. */
  private nextArrival(): Promise<Buffer> {
    return new Promise((resolve, reject) => {
      this.arrival = { resolve, reject };
      (this.socket ?? this.openSocket()).resume();
    });
  }

  private openSocket(): Socket {
    const buffer = Buffer.allocUnsafe(CHUNK_SIZE);
    const callback = (length: number): boolean => {
      this.arrival?.resolve(buffer.subarray(0, length));
      return false;
    };
    const options = {
      fd: this.descriptor,
      readable: true,
      writable: false,
      manualStart: true,
      onread: { buffer, callback },
    };
    this.socket = new Socket(options as SocketConstructorOpts);
    this.socket.on('end', () => this.arrival?.resolve(Buffer.alloc(0)));
    this.socket.on('error', (error) => this.arrival?.reject(error));
    return this.socket;
  }

  private async *readTerminal(): AsyncGenerator<Buffer> {
    const typed = (this.descriptor === 0 ? process.stdin : createReadStream('', { fd: this.descriptor }))[
      Symbol.asyncIterator
    ]();
    for (let next = await this.stop.race(typed.next()); !next.done; next = await this.stop.race(typed.next()))
      yield next.value;
  }
}
