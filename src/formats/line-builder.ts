import { copyBytes } from '../engine/blocks.ts';
import { Byte, findSpecial } from '../json/scan.ts';
import type { Literal } from '../json/workspace.ts';
import { byteLength, Workspace } from '../json/workspace.ts';

/** Up to this length, a loop copies ASCII sooner than a call into the runtime does. */
const SHORT = 20;

/** Builds lines of JSON straight as bytes. Joining many small strings costs several times as much. */
export class LineBuilder extends Workspace {
  /** Where the lines end. */
  length = 0;
  private start = 0;

  /** Puts input before the lines, where parts of it can be copied from. */
  begin(input: Buffer): void {
    this.reserve(input.length);
    copyBytes(input, this.bytes);
    this.start = this.length = input.length;
  }

  byte(byte: number): void {
    this.reserve(this.length + 1);
    this.bytes[this.length++] = byte;
  }

  literal(literal: Literal): void {
    this.reserve(this.length + literal.length);
    this.length = this.putLiteral(this.length, literal);
  }

  text(text: string): void {
    const length = byteLength(text);
    this.reserve(this.length + length);
    this.length = this.putText(this.length, text, length);
  }

  /** As a JSON string. */
  string(text: string): void {
    this.reserve(this.length + text.length * 3 + 2);
    const { bytes } = this;
    const start = this.length + 1;
    let end = start;
    let bits = text.length > SHORT ? 0x80 : 0;
    for (let index = 0; index < text.length && bits < 0x80; index++) {
      const code = text.charCodeAt(index);
      bytes[end++] = code;
      bits |= code;
    }
    if (bits >= 0x80) end = start + bytes.write(text, start);
    bytes[start - 1] = bytes[end] = Byte.Quote;
    if (findSpecial(this.view, start) === end) this.length = end + 1;
    else this.text(JSON.stringify(text));
  }

  take(): Buffer {
    const lines = Buffer.from(this.bytes.subarray(this.start, this.length));
    this.start = this.length = 0;
    return lines;
  }
}
