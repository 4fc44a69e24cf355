import { PADDING, viewOf } from './scan.ts';

/** Below this, a loop beats a call into the runtime. */
const SHORT = 48;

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

  /** There must be room. Returns the end of what it wrote. */
  putBytes(to: number, source: Uint8Array): number {
    const { bytes } = this;
    for (let index = 0; index < source.length; index++) bytes[to + index] = source[index];
    return to + source.length;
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
