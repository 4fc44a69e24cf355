import { Failure, toFailure } from '../core/errors.ts';
import { didYouMean } from '../core/nearest.ts';
import { formatPath, type Path } from '../core/path.ts';
import { printable } from '../core/text.ts';
import type { Lines } from '../engine/batch.ts';
import type { Origin } from '../engine/item.ts';
import { Byte } from '../json/scan.ts';
import { notJson, notUtf8, toJson } from '../json/text.ts';
import { ValueCopier } from './json-value-copier.ts';
import type { Chunks } from './whole-lines.ts';

/** Streams the elements of the list at `path`, in one JSON document or several. Any other value there is one record. */
export async function* readDocuments(
  chunks: Chunks,
  origin: Origin,
  path: Path,
  guessed: boolean,
): AsyncGenerator<Lines> {
  const walker = new DocumentWalker(path, guessed && path.length === 0);
  try {
    for await (const chunk of chunks) {
      walker.walk(chunk);
      yield* walker.records(origin);
    }
    walker.finish();
    yield* walker.records(origin);
  } catch (error) {
    yield* walker.records(origin);
    throw toFailure(error).at(undefined, `${origin.name}:${walker.copier.line}`);
  }
}

const MARK_BYTES = [0xef, 0xbb, 0xbf];

/** Follows the structure above the records. Everything else is copied whole, as a key, a record or a value to skip. */
class DocumentWalker {
  readonly copier = new ValueCopier();
  /** The containers that are open, each with the key or index that is being read. */
  private readonly open: { closer: number; key: string | number }[] = [];
  private expects: 'value' | 'first' | 'key' | 'colon' | 'comma' = 'value';
  private copying: 'key' | 'record' | 'other' | undefined;
  private numbers: number[] = [];
  private startLine = 0;
  private found = false;
  private keysSeen = new Set<string>();
  private afterLongList = false;

  constructor(
    private readonly path: Path,
    private readonly guessed: boolean,
  ) {}

  walk(chunk: Buffer): void {
    for (let at = 0; at < chunk.length; ) {
      if (this.copying) {
        at = this.copier.copy(chunk, at);
        if (at < 0) return;
        this.finishCopy();
      } else if (this.step(chunk[at])) {
        at++;
      }
    }
  }

  finish(): void {
    if (this.copying && this.open.length === 0 && this.copier.isInScalar) this.finishCopy();
    if (this.copying || this.open.length > 0) throw new Failure('parse', 'not valid JSON: the document ends too soon');
  }

  *records(origin: Origin): Generator<Lines> {
    if (this.numbers.length === 0) return;
    const numbers = Uint32Array.from(this.numbers);
    this.numbers = [];
    yield { kind: 'lines', bytes: this.copier.take(), origin, numbers };
  }

  /** False if the byte starts a value to copy. */
  private step(byte: number): boolean {
    const container = this.open.at(-1);
    if (byte === Byte.LineFeed) this.copier.line++;
    if (byte === Byte.Space || byte === Byte.LineFeed || byte === Byte.Return || byte === Byte.Tab) return true;
    if (!container && MARK_BYTES.includes(byte)) return true;
    const inObject = container?.closer === Byte.CloseBrace;
    if (byte === container?.closer && (this.expects === 'first' || this.expects === 'comma')) {
      this.open.pop();
      this.endValue();
    } else if (container && this.expects === 'comma' && byte === Byte.Comma) {
      if (!inObject) container.key = Number(container.key) + 1;
      this.expects = inObject ? 'key' : 'value';
    } else if (this.expects === 'colon' && byte === Byte.Colon) {
      this.expects = 'value';
    } else if (inObject && (this.expects === 'first' || this.expects === 'key') && byte === Byte.Quote) {
      this.copying = 'key';
    } else if (
      (this.expects === 'value' || (this.expects === 'first' && !inObject)) &&
      /["\d[{tfn-]/.test(String.fromCharCode(byte))
    ) {
      this.startValue(byte);
    } else {
      if (byte === 0 || byte >= 0xfe) throw notUtf8();
      throw new Failure('parse', `not valid JSON: unexpected ${printable(String.fromCharCode(byte))}`);
    }
    return !this.copying;
  }

  private startValue(byte: number): void {
    const level = this.open.length;
    const { path } = this;
    if (level === 0 && this.guessed && this.afterLongList) {
      throw new Failure(
        'parse',
        'more follows the first list. Add --format json for their elements, or --format ndjson for the lists.',
      );
    }
    const isOnPath = level === 0 || level > path.length || String(this.open[level - 1].key) === path[level - 1];
    const isTarget = isOnPath && level === path.length;
    this.found ||= isTarget;
    this.startLine = this.copier.line;
    if (isOnPath && level <= path.length && (byte === Byte.OpenBracket || (byte === Byte.OpenBrace && !isTarget))) {
      if (!this.found) this.keysSeen.clear();
      this.open.push({ closer: byte + 2, key: 0 });
      this.expects = 'first';
    } else {
      this.copying =
        isOnPath && level >= path.length && !(isTarget && level > 0 && byte === Byte.N) ? 'record' : 'other';
    }
  }

  private finishCopy(): void {
    const role = this.copying;
    this.copying = undefined;
    if (role === 'record') {
      this.copier.keep();
      this.numbers.push(this.startLine);
    } else {
      const text = this.copier.remove();
      if (toJson(text) === undefined) throw notJson(text);
      if (role === 'key') {
        const key = JSON.parse(text);
        this.open[this.open.length - 1].key = key;
        if (this.keysSeen.size < 50) this.keysSeen.add(key);
        this.expects = 'colon';
        return;
      }
    }
    this.endValue();
  }

  private endValue(): void {
    this.expects = this.open.length > 0 ? 'comma' : 'value';
    if (this.open.length > 0) return;
    this.afterLongList = this.copier.line === 1;
    if (!this.found) {
      const keys = [...this.keysSeen];
      const hint =
        this.path.map((key) => didYouMean(key, keys)).find(Boolean) ??
        (keys.length > 0 ? ` It has ${keys.slice(0, 12).join(', ')}.` : '');
      throw new Failure('items', `the document has no "${formatPath(this.path)}" for --items.${hint}`);
    }
    this.found = false;
  }
}
