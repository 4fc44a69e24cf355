import { say } from '../../core/stderr.ts';
import { Byte } from '../../json/scan.ts';
import { toJson } from '../../json/text.ts';
import type { GrowingFile } from './growing-file.ts';

/** A file that nobody has written to for this long is taken to be finished. */
const FINISHED_AFTER = 60_000;

/** Decides about a last line that has no line feed. Half a row or half a line of text looks like a whole one. */
export class LastLine {
  /** It was read as a record, and is a new record if it grows. */
  isRecord = false;

  constructor(
    private readonly file: GrowingFile,
    private readonly isJson: boolean,
    /** No later run will look at this file again. */
    private readonly isLastLook: boolean,
  ) {}

  async *watch(chunks: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
    let open: Buffer[] = [];
    for await (const chunk of chunks) {
      const end = chunk.lastIndexOf(Byte.LineFeed) + 1;
      if (this.isJson) yield chunk;
      else if (end > 0) yield Buffer.concat([...open, chunk.subarray(0, end)]);
      if (end > 0) open = [];
      open.push(Buffer.from(chunk.subarray(end)));
    }
    const line = Buffer.concat(open);
    if (!line.toString().trim()) return;
    const isFinished = this.isLastLook || this.file.age > FINISHED_AFTER;
    this.isRecord = this.isJson ? toJson(line.toString().trim()) !== undefined : isFinished;
    if (this.isJson) return;
    if (this.isRecord) yield line;
    else say(`the last line of ${this.file.path} has no line feed yet, and is left for a later run.`);
  }
}
