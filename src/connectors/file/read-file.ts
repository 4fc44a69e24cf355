import { open } from 'node:fs/promises';
import type { Cancel } from '../../core/cancel.ts';
import { Failure } from '../../core/errors.ts';
import { fileFailure } from '../../core/files.ts';
import type { Lines } from '../../engine/batch.ts';
import type { Origin } from '../../engine/item.ts';
import { formatOfName, type ReadOptions } from '../../formats/options.ts';
import { readRecords } from '../../formats/read.ts';
import { DescriptorInput } from '../stdio/descriptor-input.ts';

export function originOf(path: string): Origin {
  return { name: path, meta: { file: path } };
}

/** `onOpen` gets the input, to follow its progress. */
export async function* readFile(
  path: string,
  options: Partial<ReadOptions>,
  stop: Cancel,
  onOpen?: (input: DescriptorInput) => void,
): AsyncGenerator<Lines> {
  const file = await open(path).catch((error) => {
    throw fileFailure('read', path, error);
  });
  try {
    if ((await file.stat()).isDirectory())
      throw new Failure('file', `${path} is a folder. Name its files, as in '${path}/*.ndjson'.`);
    const input = new DescriptorInput(file.fd, stop);
    onOpen?.(input);
    yield* readRecords(
      {
        chunks: input,
        origin: originOf(path),
        impliedFormat: () => formatOfName(path),
        useBlocks: () => input.useBlocks(),
      },
      options,
    );
  } finally {
    await file.close().catch(() => {});
  }
}
