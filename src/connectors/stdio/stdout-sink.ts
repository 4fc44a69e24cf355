import { type Batch, batchOf, copyItems } from '../../engine/batch.ts';
import type { Ending, Rejection, Sink } from '../../engine/contracts.ts';
import type { Item } from '../../engine/item.ts';
import type { WriteOptions } from '../../formats/options.ts';
import { createEncoder, type Encoder, HEADER_RECORDS, isTabular } from '../../formats/write.ts';
import type { Site } from '../connector.ts';
import { encodeBatch } from '../encode.ts';
import { feedsDryRun } from './dry-run-ahead.ts';
import { updateNote } from './notes.ts';
import type { ReceiptedPipe } from './receipts.ts';
import { stdout } from './stdout.ts';

export class StdoutSink implements Sink {
  readonly firstRecords: number | undefined;
  private encoder: Encoder | undefined;
  private pipe: ReceiptedPipe | undefined;
  private readonly format: NonNullable<WriteOptions['format']>;

  constructor(
    private readonly options: WriteOptions,
    private readonly site: Site,
  ) {
    this.format = options.format ?? 'ndjson';
    this.firstRecords = isTabular(options.format) ? HEADER_RECORDS : undefined;
  }

  open(): void {
    const { run } = this.site;
    if (run.input.consumes && stdout().kind === 'pipe') run.dryRun ||= feedsDryRun();
  }

  async write(batch: Batch, onDelivered: (item: Item) => void): Promise<Rejection[]> {
    const { site } = this;
    const encoder = this.encoder ?? (await this.begin());
    const rejections: Rejection[] = [];
    const needsReceipts = batch.kind === 'items' && batch.items.some(({ claim }) => claim.needsReceipt);
    // Even without receipts, a link lets the reader finish what is on its way when a signal comes.
    const isFirst = !this.pipe && (needsReceipts || site.run.input.consumes);
    if (isFirst) await this.openPipe(needsReceipts);
    if (this.pipe && (isFirst || needsReceipts || this.pipe.isLinked)) {
      await this.pipe.write(
        copyItems(batch, site.run.scope),
        (part) => encodeBatch(encoder, batchOf(part), site, rejections),
        (item) => rejections.at(-1)?.item !== item && onDelivered(item),
      );
    } else {
      await site.run.abort.race(stdout().write(encodeBatch(encoder, batch, site, rejections)));
      if (needsReceipts) stdout().sync();
    }
    return rejections;
  }

  async flush(): Promise<void> {
    this.pipe?.flush();
  }

  async close(ending: Ending): Promise<void> {
    const encoder = this.encoder ?? (await this.begin());
    // A JSON list that is left open cannot be mistaken for the whole result.
    const tail = this.site.run.isWhole(ending) ? encoder.end() : '';
    try {
      if (tail) await stdout().write(Buffer.from(tail));
    } finally {
      await this.pipe?.close(ending);
    }
  }

  private async begin(): Promise<Encoder> {
    const { consumes, rereadable } = this.site.run.input;
    updateNote({ consumes, rereadable, format: this.format });
    this.encoder = await createEncoder(this.options);
    return this.encoder;
  }

  private async openPipe(needsReceipts: boolean): Promise<void> {
    const { run } = this.site;
    const { kind } = stdout();
    if (kind !== 'pipe' && !(kind === 'stream' && run.requireLink)) return;
    const { ReceiptedPipe, noLink } = await import('./receipts.ts');
    if (kind === 'stream') throw noLink();
    this.pipe = new ReceiptedPipe(run, this.format === 'ndjson', needsReceipts);
  }
}
