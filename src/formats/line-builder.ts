import { copyBytes } from '../engine/blocks.ts';
import { Byte } from '../json/scan.ts';
import type { Literal } from '../json/workspace.ts';
import { byteLength, Workspace } from '../json/workspace.ts';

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
    this.reserve(this.length + text.length + 2);
    const { bytes } = this;
    let at = this.length;
    bytes[at++] = Byte.Quote;
    for (let index = 0; index < text.length; index++) {
      const code = text.charCodeAt(index);
      if (code < Byte.Space || code > 0x7f || code === Byte.Quote || code === Byte.Backslash) {
        this.text(JSON.stringify(text));
        return;
      }
      bytes[at++] = code;
    }
    bytes[at++] = Byte.Quote;
    this.length = at;
  }

  take(): Buffer {
    const lines = Buffer.from(this.bytes.subarray(this.start, this.length));
    this.start = this.length = 0;
    return lines;
  }
}
