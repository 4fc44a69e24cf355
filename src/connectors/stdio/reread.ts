import { toFailure } from '../../core/errors.ts';
import { splitLines } from '../../engine/batch.ts';
import { DONE } from '../../engine/claim.ts';
import type { Item } from '../../engine/item.ts';
import type { Run } from '../../engine/run.ts';
import type { ReadOptions } from '../../formats/options.ts';
import { readRecords } from '../../formats/read.ts';

/** Applies `--items` or `--format` to records that came over a link. What one becomes shares its claim. */
export async function* reread(records: Item[], options: Partial<ReadOptions>, run: Run): AsyncGenerator<Item[]> {
  for (const record of records) {
    const texts: string[][] = [];
    try {
      const input = { chunks: [Buffer.from(`${record.text}\n`)], origin: record.origin };
      for await (const { bytes } of readRecords(input, options)) texts.push(splitLines(bytes));
    } catch (error) {
      if (run.giveBack(record, toFailure(error))) continue;
      throw error;
    }
    yield texts.flat().map((text) => record.with({ text, claim: record.claim.share() }));
    record.claim.settle(DONE);
  }
}
