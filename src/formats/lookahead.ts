import type { Chunks } from './whole-lines.ts';

/** Chunks whose start can be looked at before they are read. */
export class Lookahead implements AsyncIterable<Buffer> {
  head: Buffer = Buffer.alloc(0);
  ended = false;
  private readonly iterator: AsyncIterator<Buffer> | Iterator<Buffer>;

  constructor(chunks: Chunks) {
    this.iterator = Symbol.asyncIterator in chunks ? chunks[Symbol.asyncIterator]() : chunks[Symbol.iterator]();
  }

  async fillUntil(isEnough: (head: Buffer) => boolean): Promise<Buffer> {
    while (!this.ended && !isEnough(this.head)) {
      const next = await this.iterator.next();
      if (next.done) this.ended = true;
      else this.head = this.head.length === 0 ? next.value : Buffer.concat([this.head, next.value]);
    }
    return this.head;
  }

  async *[Symbol.asyncIterator](): AsyncGenerator<Buffer> {
    try {
      if (this.head.length > 0) yield this.head;
      if (this.ended) return;
      for (let next = await this.iterator.next(); !next.done; next = await this.iterator.next()) yield next.value;
    } finally {
      await this.iterator.return?.();
    }
  }
}
