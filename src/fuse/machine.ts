import { isUtf8 } from 'node:buffer';
import { Failure } from '../core/errors.ts';
import type { Path } from '../core/path.ts';
import { copyBytes } from '../engine/blocks.ts';
import { expressionFailure, LazyVariable, runtime } from '../expr/runtime.ts';
import { Byte, skipByteOrderMark, skipSpace } from '../json/scan.ts';
import { notJson, notUtf8 } from '../json/text.ts';
import type { Json } from '../json/values.ts';
import { wrappedFailure } from '../json/wrapped.ts';
import { library } from './library.ts';
import { Row } from './row.ts';
import { Shapes } from './shape-learning.ts';
import { compileShapes, type ShapeReader } from './shape-reader.ts';
import { type Slot, slotFor } from './slots.ts';

/** Fused pure steps as plain data, so that a thread can run them too. */
export interface Program {
  /** Returns two functions: one begins a block and gives its `prepared`, and one works on a record. */
  code: string;
  paths: Path[];
  /** What follows a failure, for bad lines first and then for each step. */
  afterFailure: ('stop' | 'drop' | 'wrap')[];
}

export interface LineFailure {
  index: number;
  /** 0 for a line that is not JSON. */
  step: number;
  code: string;
  message: string;
  text: string;
  /** How many lines of output come before it. */
  position: number;
}

export interface BlockResult {
  /** Nothing if the output is the input. */
  bytes?: Uint8Array;
  /** The index of the input line behind each line of output. */
  from: Uint32Array;
  lineCount: number;
  failures: LineFailure[];
  prepared?: unknown;
  seen: Uint8Array;
  samples: (Json | undefined)[];
}

/** Smaller inputs end before a shape reader would pay for its making. */
const BYTES_BEFORE_LEARNING = 200_000;
const SAMPLE_LINES = 60;

/** Runs a program over blocks of lines. */
export class Machine extends Row {
  /** Set by the program as it goes. */
  step = 0;
  prepared: unknown;
  /** The line that is being worked on. */
  index = 0;
  /** After how many more bytes to learn the input's shapes, if many lines miss the known ones. */
  bytesUntilLearning = BYTES_BEFORE_LEARNING;
  /** Lines of the last block that took the general reader. */
  misses = 0;
  private readonly beginBlock: () => unknown;
  private readonly runSteps: () => void;
  private shapeReader: ShapeReader | undefined;
  private shapes: Shapes;
  /** A failed record goes back to its queue, so the others must still be worked on. */
  private neverStops = false;
  private timesLearned = 0;
  private lineCount = 0;
  private inputEnd = 0;
  /** Unchanged neighbouring lines are copied to the output in one go, or not at all. Their room is set aside. */
  private runStart = 0;
  private runEnd = 0;
  private from = new Uint32Array(16);
  private kept = 0;
  private failures: LineFailure[] = [];

  constructor(
    private readonly program: Program,
    bound: unknown[],
  ) {
    const slots: Slot[] = [];
    for (const path of [[], ...program.paths]) slotFor(slots, path);
    super(slots);
    this.shapes = new Shapes(slots[0]);
    [this.beginBlock, this.runSteps] = new Function('$$', '$$library', '$$row', '$$bound', program.code)(
      runtime,
      library,
      this,
      bound,
    );
  }

  /** The result's bytes last until the next call. */
  run(input: Uint8Array, neverStops = false): BlockResult {
    const { length } = input;
    this.reserve(length);
    copyBytes(input, this.bytes);
    const isChanged = this.work(length, neverStops, !isUtf8(this.bytes.subarray(0, length)));
    const { lineCount, failures, prepared, seen, samples } = this;
    const bytes = isChanged ? this.bytes.subarray(length, this.outputEnd) : undefined;
    return { bytes, from: this.from.slice(0, this.kept), lineCount, failures, prepared, seen, samples };
  }

  /** The records that one record becomes, without the costs of a block. Throws if a step fails. */
  runOne(record: Json): Json[] {
    const length = this.load(record) + 1;
    const isChanged = this.work(length, false, false);
    for (const { code, message } of this.failures) throw new Failure(code, message);
    if (!isChanged) return [record];
    if (this.kept === 0) return [];
    const output = this.bytes.toString('utf8', length, this.outputEnd - 1);
    return this.kept === 1 ? [output] : output.split('\n');
  }

  /** Runs the input at the start of the workspace. Returns whether the output differs from it. */
  private work(length: number, neverStops: boolean, checkEncoding: boolean): boolean {
    this.neverStops = neverStops;
    this.inputEnd = this.outputEnd = length;
    this.runStart = this.runEnd = this.kept = 0;
    this.failures = [];
    this.prepared = this.beginBlock();
    this.bytesUntilLearning -= length;
    if (this.bytesUntilLearning < 0 && this.misses * 20 >= this.lineCount) this.learnShapes();
    this.misses = 0;
    this.runLines(checkEncoding);
    this.lineCount = this.index;
    if (this.misses * 2 > this.lineCount && this.lineCount > 1) this.shapeReader = undefined;
    const isChanged = this.runEnd - this.runStart !== length || this.outputEnd !== length * 2;
    if (isChanged && this.runEnd > this.runStart) this.copyRun();
    return isChanged;
  }

  /** Writes the record to the output. */
  keep(): void {
    const { start, end } = this;
    if (start < this.inputEnd && this.bytes[end] === Byte.LineFeed) {
      if (start !== this.runEnd) {
        this.copyRun();
        this.runStart = start;
      }
      this.runEnd = end + 1;
      this.outputEnd += end + 1 - start;
    } else {
      if (this.runEnd > this.runStart) this.copyRun();
      this.reserve(this.outputEnd + end - start);
      if (start !== this.outputEnd) this.bytes.copyWithin(this.outputEnd, start, end);
      this.outputEnd += end - start;
      this.bytes[this.outputEnd++] = Byte.LineFeed;
    }
    this.count();
  }

  /** Counts the record as output but writes an empty line, for a step that needs only what was prepared. */
  keepPlace(): void {
    this.reserve(this.outputEnd);
    this.bytes[this.outputEnd++] = Byte.LineFeed;
    this.count();
  }

  /** Notes that the current step failed on this record. */
  fail(error: unknown, text = this.text()): Failure {
    if (error instanceof LazyVariable) throw error;
    const failure = expressionFailure(error);
    const { index, step, kept: position } = this;
    this.failures.push({ index, step, code: failure.code, message: failure.message, text, position });
    return failure;
  }

  private runLines(checkEncoding: boolean): void {
    this.index = 0;
    for (let at = 0; at < this.inputEnd; this.index++) at = this.runLine(at, checkEncoding);
  }

  /** Returns the start of the next line. */
  private runLine(lineStart: number, checkEncoding: boolean): number {
    this.step = 0;
    try {
      const next = this.read(lineStart, checkEncoding);
      if (this.end > this.start) this.runSteps();
      return next;
    } catch (error) {
      return this.recover(error, lineStart);
    }
  }

  private read(lineStart: number, checkEncoding: boolean): number {
    const { bytes } = this;
    if (checkEncoding) this.checkEncoding(lineStart);
    this.start = lineStart;
    this.clearSpans();
    this.end = this.shapeReader ? this.shapeReader(bytes, this.view, lineStart, this.spans) : -1;
    if (this.end < 0) {
      this.misses++;
      this.start = skipSpace(bytes, skipByteOrderMark(this.view, lineStart));
      this.end = bytes[this.start] === Byte.LineFeed ? this.start : this.scan();
    }
    if (this.end >= 0 && bytes[this.end] === Byte.LineFeed) return this.end + 1;
    const lineEnd = this.end < 0 ? lineStart : skipSpace(bytes, this.end);
    if (bytes[lineEnd] !== Byte.LineFeed) throw notJson(this.lineAt(lineStart).toString());
    return lineEnd + 1;
  }

  private checkEncoding(lineStart: number): void {
    if (!isUtf8(this.lineAt(lineStart))) throw notUtf8();
  }

  private lineAt(start: number): Buffer {
    return this.bytes.subarray(start, this.bytes.indexOf(Byte.LineFeed, start));
  }

  private recover(error: unknown, lineStart: number): number {
    const line = this.lineAt(lineStart);
    // Latin-1 keeps every byte of a line that is not UTF-8.
    const failure = this.fail(error, this.step === 0 ? line.toString(isUtf8(line) ? 'utf8' : 'latin1') : this.text());
    const action = this.program.afterFailure[this.step];
    if (action === 'wrap') {
      this.replace(wrappedFailure(failure));
      this.keep();
    }
    return action === 'stop' && !this.neverStops ? this.inputEnd : lineStart + line.length + 1;
  }

  private count(): void {
    if (this.kept === this.from.length) {
      const from = new Uint32Array(this.kept * 2);
      from.set(this.from);
      this.from = from;
    }
    this.from[this.kept++] = this.index;
  }

  private copyRun(): void {
    this.reserve(this.outputEnd);
    this.bytes.copyWithin(this.outputEnd - (this.runEnd - this.runStart), this.runStart, this.runEnd);
    this.runStart = this.runEnd;
  }

  private learnShapes(): void {
    if (!this.shapeReader) this.shapes = new Shapes(this.slots[0]);
    let at = 0;
    for (let learned = 0; at < this.inputEnd && learned < SAMPLE_LINES << this.timesLearned; ) {
      const start = at;
      const { misses } = this;
      at += this.lineAt(at).length + 1;
      try {
        this.read(start, false);
      } catch {
        continue; // It fails again, in its turn.
      }
      if (this.misses === misses || this.bytes[start] !== Byte.OpenBrace) continue;
      this.shapes.learn(this.bytes, this.view, start);
      learned++;
    }
    this.shapeReader = compileShapes(this.shapes);
    this.bytesUntilLearning = BYTES_BEFORE_LEARNING * 8 ** this.timesLearned++;
  }
}
