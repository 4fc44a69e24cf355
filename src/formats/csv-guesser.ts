import type { Threads } from '../engine/threads.ts';
import type { Guess, RecordWriter } from './csv-records.ts';

/** A thread takes about 50 ms to start, and the main thread reads this much of a table meanwhile. */
const BYTES_FOR_THREADS = 4 * 2 ** 20;

/**
 * Converts blocks of a large table ahead of their turn, on threads. Only the block before can tell whether one starts
 * with a row or inside a quoted cell, so each result is a guess that the reader may turn down.
 */
export class RowGuesser {
  private threads: Threads<Guess | undefined> | undefined;
  private bytesSeen = 0;
  /** Wrong guesses are work done twice. Where they use this up, guessing ends. */
  private credit = 32;

  get room(): number {
    return this.threads && this.credit > 0 ? this.threads.capacity * 2 : 0;
  }

  async guess(block: Buffer, writer: RecordWriter | undefined): Promise<Guess | undefined> {
    this.bytesSeen += block.length;
    if (!writer || this.bytesSeen < BYTES_FOR_THREADS || this.credit <= 0) return undefined;
    this.threads ??= new (await import('../engine/threads.ts')).Threads({ kind: 'table', setup: writer.layout });
    return this.threads.offer(block) ?? writer.convertAlone(block);
  }

  note(wasRight: boolean): void {
    if (this.threads && this.credit > 0) this.credit += wasRight ? 1 : -1;
  }

  close(): void {
    this.threads?.close();
  }
}
