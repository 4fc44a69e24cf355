import { pipeline, Readable, type Transform } from 'node:stream';
import { createBrotliDecompress, createUnzip } from 'node:zlib';
import { causeOf, codeOf, Failure } from '../core/errors.ts';
import type { Chunks } from './whole-lines.ts';

const CHUNK = { chunkSize: 64 * 1024 };

/** Reads every member of a gzip stream, and fails on a truncated one. */
export async function* decompress(chunks: Chunks, method: 'gzip' | 'br' = 'gzip'): AsyncGenerator<Buffer> {
  const decompressor: Transform = method === 'br' ? createBrotliDecompress(CHUNK) : createUnzip(CHUNK);
  try {
    yield* pipeline(Readable.from(chunks, { highWaterMark: 1 }), decompressor, () => {});
  } catch (error) {
    if (error instanceof Failure || !/^Z_|^ERR__/.test(codeOf(error) ?? '')) throw error;
    throw new Failure('gzip', `the ${method} data is cut short or damaged: ${causeOf(error)}`, { transient: true });
  }
}

export async function* toUtf8(chunks: Chunks, encoding: string): AsyncGenerator<Buffer> {
  const decoder = new TextDecoder(encoding, { fatal: true });
  try {
    for await (const chunk of chunks) yield Buffer.from(decoder.decode(chunk, { stream: true }));
    yield Buffer.from(decoder.decode());
  } catch (error) {
    if (codeOf(error) !== 'ERR_ENCODING_INVALID_ENCODED_DATA') throw error;
    throw new Failure('encoding', `these bytes are not ${encoding}. Check --encoding.`);
  }
}
