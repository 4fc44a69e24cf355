import { constants, createReadStream, fstatSync, openSync, readSync } from 'node:fs';
import { Socket, type SocketConstructorOpts } from 'node:net';
import { isatty } from 'node:tty';
import type { Cancel } from '../../core/cancel.ts';
import { codeOf } from '../../core/errors.ts';
import { nextTurn } from '../../core/wait.ts';
import { BLOCK_SIZE, copyBytes, recycle, takeBlock } from '../../engine/blocks.ts';
import { Byte } from '../../json/scan.ts';

const CHUNK_SIZE = 64 * 1024;
/** A live trickle must not pin a whole block for each line. */
const SMALLEST_BLOCK = 16 * 1024;
/** This many bytes at once mean that more will follow, and are worth a few milliseconds' wait. */
const FLOOD = 4096;
const GATHER_FOR = 4;

/** Reads a file, pipe, socket or terminal without ever blocking, and hands on what there is as soon as input pauses. */
export class DescriptorInput implements AsyncIterable<Buffer> {
  bytesRead = 0;
  /** Of a regular file. What is appended later is left for the next run. */
  readonly size: number | undefined;
  readonly isFile: boolean;
  private usesBlocks = false;
  private socket: Socket | undefined;
  private receiver: { take(bytes: Buffer): void; reject(error: unknown): void } | undefined;

  constructor(
    private descriptor: number,
    private readonly stop: Cancel,
  ) {
    const stats = fstatSync(descriptor);
    this.isFile = stats.isFile();
    this.size = (this.isFile && stats.size) || undefined;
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

  async *[Symbol.asyncIterator](): AsyncGenerator<Buffer> {
    if (isatty(this.descriptor)) return yield* this.readTerminal();
    let block = takeBlock();
    let length = 0;
    let ended = false;
    try {
      while (!ended) {
        this.stop.throwIfCancelled();
        const room = this.usesBlocks ? BLOCK_SIZE : length + CHUNK_SIZE;
        const carried = length;
        const count = this.socket ? -1 : this.readNow(block, length, room);
        length = count < 0 ? await this.stop.race(this.receive(block, length, room)) : length + count;
        this.bytesRead += length - carried;
        ended = length === carried;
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
      const wanted = Math.min(end - offset, (this.size ?? Number.POSITIVE_INFINITY) - this.bytesRead);
      return readSync(this.descriptor, block, offset, wanted, null);
    } catch (error) {
      if (codeOf(error) === 'EAGAIN') return -1;
      throw error;
    }
  }

  /** Waits for bytes, and returns the block's new length. A pipe holds little, so a flood is gathered for a moment. */
  private receive(block: Buffer, start: number, room: number): Promise<number> {
    const socket = this.socket ?? this.openSocket();
    return new Promise((resolve, reject) => {
      let length = start;
      let timer: NodeJS.Timeout | undefined;
      const finish = (): void => {
        clearTimeout(timer);
        socket.pause();
        resolve(length);
      };
      const take = (bytes: Buffer): void => {
        copyBytes(bytes, block, length);
        length += bytes.length;
        if (bytes.length === 0 || length - start < FLOOD || length >= room) finish();
        else timer ??= setTimeout(finish, GATHER_FOR);
      };
      this.receiver = { take, reject };
      if (socket.readableEnded) finish();
      else socket.resume();
    });
  }

  private openSocket(): Socket {
    const buffer = Buffer.allocUnsafe(CHUNK_SIZE);
    const onread = { buffer, callback: (length: number) => this.receiver?.take(buffer.subarray(0, length)) };
    const options = { fd: this.descriptor, readable: true, writable: false, manualStart: true, onread };
    this.socket = new Socket(options as SocketConstructorOpts);
    this.socket.on('end', () => this.receiver?.take(Buffer.alloc(0)));
    this.socket.on('error', (error) => this.receiver?.reject(error));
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
