import { Failure, toFailure } from '../core/errors.ts';
import { kebabCase } from '../core/text.ts';
import { joinLines, type Lines } from '../engine/batch.ts';
import type { Origin } from '../engine/item.ts';
import { toJson } from '../json/text.ts';
import { isOneDocument } from './guess.ts';
import { Lookahead } from './lookahead.ts';
import type { ReadFormat, ReadOptions } from './options.ts';
import { problemLine } from './problem.ts';
import { type Chunks, wholeLines } from './whole-lines.ts';

export interface ByteInput {
  chunks: Chunks;
  origin: Origin;
  /** What its name or content type says. It is asked once the first bytes are there. */
  impliedFormat?(): ReadFormat | undefined;
  /** Asks for large reusable blocks of whole lines, which the stages recycle. */
  useBlocks?(): void;
  /** Someone may still be writing its last line. */
  growing?: boolean;
}

const GZIP = Buffer.of(0x1f, 0x8b);

/** Bytes in any format, as lines of JSON. The first stage checks them. */
export async function* readRecords(input: ByteInput, options: Partial<ReadOptions>): AsyncGenerator<Lines> {
  const { origin } = input;
  try {
    const raw = new Lookahead(input.chunks);
    const isGzip = (await raw.fillUntil((head) => head.length > (head[0] === GZIP[0] ? 1 : 0))).indexOf(GZIP) === 0;
    const encoding = options.encoding === 'utf-8' ? undefined : options.encoding;
    let chunks: Chunks = raw;
    if (isGzip) chunks = (await import('./transcode.ts')).decompress(chunks);
    if (encoding) chunks = (await import('./transcode.ts')).toUtf8(chunks, encoding);
    const text = new Lookahead(chunks);
    const stated = options.format ?? formatOfOptions(options, input.impliedFormat?.());
    const format = stated ?? ((await isOneDocument(text)) ? 'json' : 'ndjson');
    if (!stated) origin.hint = '. For a JSON document, a table or plain text, add --format json, csv or lines.';
    else if (format === 'ndjson') origin.hint = '. If a value may span lines, add --format json.';
    if (options.items && format !== 'json' && format !== 'ndjson')
      throw new Failure('usage', `--items needs JSON, and this is ${format}.`);
    const tableOption = tableOptionIn(options);
    if (tableOption && options.format && !format.endsWith('sv'))
      throw new Failure('usage', `--${kebabCase(tableOption)} needs csv or tsv, and this is ${format}.`);

    if (format === 'json' || options.items) {
      yield* (await import('./json-document.ts')).readDocuments(
        text,
        origin,
        options.items ?? [],
        stated === undefined,
      );
    } else if (format === 'ndjson') {
      if (!isGzip && !encoding) input.useBlocks?.();
      yield* readNdjson(text, input);
    } else if (format === 'lines') {
      yield* (await import('./plain-lines.ts')).readPlainLines(text, origin);
    } else {
      yield* (await import('./csv-reader.ts')).readTable(text, origin, { ...options, format });
    }
  } catch (error) {
    throw toFailure(error, 'read').at(undefined, origin.name);
  }
}

function formatOfOptions(options: Partial<ReadOptions>, implied: ReadFormat | undefined): ReadFormat | undefined {
  if (implied) return implied;
  if (options.items) return 'json';
  return tableOptionIn(options) ? 'csv' : undefined;
}

function tableOptionIn(options: Partial<ReadOptions>): string | undefined {
  return (['delimiter', 'numbers', 'skipLines', 'literalQuotes'] as const).find((name) => options[name] !== undefined);
}

async function* readNdjson(chunks: Chunks, { origin, growing }: ByteInput): AsyncGenerator<Lines> {
  try {
    const keepsTail = (tail: Buffer): boolean => !growing || toJson(tail.toString()) !== undefined;
    for await (const bytes of wholeLines(chunks, keepsTail)) yield { kind: 'lines', bytes, origin };
  } catch (error) {
    if (!(error instanceof Failure) || error.code !== 'limit') throw error;
    // Only the first stage knows which line this is.
    yield { kind: 'lines', bytes: joinLines([problemLine(origin, error.with({ fatal: true }), '')]), origin };
    throw error;
  }
}
