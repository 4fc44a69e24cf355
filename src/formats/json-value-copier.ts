import { Failure } from '../core/errors.ts';
import { limits, pastLimit } from '../core/limits.ts';
import { Byte } from '../json/scan.ts';
import { Workspace } from '../json/workspace.ts';

const enum Kind {
  Word,
  Space,
  Open,
  Close,
  Separator,
  Quote,
}

const KINDS = new Uint8Array(256);
for (const [kind, signs] of [' \t\r\n', '[{', ']}', ',:', '"'].entries()) {
  for (const byte of Buffer.from(signs)) KINDS[byte] = kind + 1;
}

/** Copies one JSON value after another, across chunks, without the space between its parts. It only finds their ends. */
export class ValueCopier extends Workspace {
  length = 0;
  /** Where the current value starts in the copy. */
  start = 0;
  line = 1;
  private depth = 0;
  private inString = false;
  private escaped = false;
  private afterSpace = false;

  get isInScalar(): boolean {
    return this.depth === 0 && !this.inString;
  }

  /** Returns the position after the value, or -1 if it goes on in the next chunk. */
  copy(chunk: Buffer, from: number): number {
    this.reserve(this.length + chunk.length - from + 1);
    const { bytes } = this;
    let { length, depth, inString, escaped, afterSpace } = this;
    let end = -1;
    for (let at = from; at < chunk.length && end < 0; at++) {
      let byte = chunk[at];
      if (inString) {
        // Most bytes of a document are in strings, and need none of the checks below.
        while (!escaped && byte > Byte.Quote && byte !== Byte.Backslash && at + 1 < chunk.length) {
          bytes[length++] = byte;
          byte = chunk[++at];
        }
        if (byte === Byte.LineFeed) throw new Failure('parse', 'not valid JSON: a string is not closed on its line');
        inString = escaped || byte !== Byte.Quote;
        escaped = !escaped && byte === Byte.Backslash;
        bytes[length++] = byte;
        if (!inString && depth === 0) end = at + 1;
        continue;
      }
      const kind = KINDS[byte];
      if (depth === 0 && length > this.start && kind !== Kind.Word) {
        end = at;
      } else if (kind === Kind.Space) {
        if (byte === Byte.LineFeed) this.line++;
        afterSpace = true;
      } else {
        // `1 2` must not become `12`.
        if (afterSpace && kind === Kind.Word && KINDS[bytes[length - 1]] === Kind.Word) bytes[length++] = Byte.Space;
        afterSpace = false;
        bytes[length++] = byte;
        if (kind === Kind.Quote) inString = true;
        else if (kind === Kind.Open && ++depth > limits.maxDepth)
          throw pastLimit('maxDepth', 'the nesting of this record');
        else if (kind === Kind.Close && --depth === 0) end = at + 1;
      }
    }
    this.length = length;
    this.depth = depth;
    this.inString = inString;
    this.escaped = escaped;
    this.afterSpace = afterSpace;
    if (length - this.start > limits.maxLine) throw pastLimit('maxLine', 'this value');
    return end;
  }

  /** Ends the current value with a line feed. */
  keep(): void {
    this.bytes[this.length++] = Byte.LineFeed;
    this.start = this.length;
  }

  /** Takes the current value out again. */
  remove(): string {
    const text = this.bytes.toString('utf8', this.start, this.length);
    this.length = this.start;
    return text;
  }

  /** The values that were kept. */
  take(): Buffer {
    const kept = Buffer.from(this.bytes.subarray(0, this.start));
    this.bytes.copyWithin(0, this.start, this.length);
    this.length -= this.start;
    this.start = 0;
    return kept;
  }
}
