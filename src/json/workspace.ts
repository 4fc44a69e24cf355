import { Byte, PADDING, viewOf } from './scan.ts';

/** Below this, a loop beats a call into the runtime. */
const SHORT = 48;
/** Above this, counting a text's bytes beats making room for the most that it could have. */
const LONG = 2 ** 16;

/** One growing stretch of memory that holds a block of input and, after it, the output. */
export class Workspace {
  bytes = Buffer.allocUnsafeSlow(1024);
  view = viewOf(this.bytes);

  reserve(end: number): void {
    if (end + PADDING > this.bytes.length) this.grow(end);
  }

  private grow(end: number): void {
    const bytes = Buffer.allocUnsafeSlow(Math.ceil(end * 1.5) + PADDING);
    bytes.set(this.bytes);
    this.bytes = bytes;
    this.view = viewOf(bytes);
  }

  /** Puts a text at the start, as the scanner needs it. Returns its length in bytes. */
  load(text: string): number {
    this.reserve(text.length > LONG ? Buffer.byteLength(text) : text.length * 3);
    const length = this.bytes.write(text);
    this.bytes[length] = Byte.LineFeed;
    return length;
  }

  /** Copies to the free space at `to`, and may write up to three bytes more. Returns the end of the copy. */
  append(to: number, start: number, end: number): number {
    const length = end - start;
    this.reserve(to + length);
    if (length > SHORT) {
      this.bytes.copyWithin(to, start, end);
    } else {
      const { view } = this;
      for (let offset = 0; offset < length; offset += 4)
        view.setInt32(to + offset, view.getInt32(start + offset, true), true);
    }
    return to + length;
  }

  /** There must be room, and it may write up to three bytes more. Returns the end of the text. */
  putLiteral(to: number, { words, length }: Literal): number {
    const { view } = this;
    for (let index = 0; index < words.length; index++) view.setInt32(to + index * 4, words[index], true);
    return to + length;
  }

  /** `length` is the text's `byteLength`, and there must be room for it. */
  putText(to: number, text: string, length: number): number {
    const { bytes } = this;
    if (length > SHORT || length !== text.length) return to + bytes.write(text, to);
    for (let index = 0; index < length; index++) bytes[to + index] = text.charCodeAt(index);
    return to + length;
  }
}

export function byteLength(text: string): number {
  if (text.length > SHORT) return Buffer.byteLength(text);
  let bits = 0;
  for (let index = 0; index < text.length; index++) bits |= text.charCodeAt(index);
  return bits < 0x80 ? text.length : Buffer.byteLength(text);
}

/** Text that is written again and again, four bytes at a time. */
export interface Literal {
  words: Int32Array;
  length: number;
}

export function literalOf(text: string): Literal {
  const length = Buffer.byteLength(text);
  const words = new Int32Array(Math.ceil(length / 4));
  Buffer.from(words.buffer).write(text);
  return { words, length };
}
