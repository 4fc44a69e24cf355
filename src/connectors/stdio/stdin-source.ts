import { isatty } from 'node:tty';
import { Cancel } from '../../core/cancel.ts';
import { Failure } from '../../core/errors.ts';
import { type Batch, batchOf, type Lines } from '../../engine/batch.ts';
import { COMPLETE, type Ending, type Outlet, type Source } from '../../engine/contracts.ts';
import type { Item } from '../../engine/item.ts';
import type { Run } from '../../engine/run.ts';
import { failed } from '../../engine/stage.ts';
import type { ReadOptions } from '../../formats/options.ts';
import { readRecords } from '../../formats/read.ts';
import { DescriptorInput } from './descriptor-input.ts';
import { readForecast } from './forecast.ts';
import { LinkListener } from './link-listener.ts';
import { type Note, readNotes, removeNotes } from './notes.ts';
import { folderIsPrivate, pipePrefix } from './pipe-folder.ts';

const BROKEN = new Failure(
  'broken',
  'the command before this one in the pipe failed or was stopped, so the input is incomplete.',
  {
    fatal: true,
  },
);

/** Reads stdin, and with it the links of any of our commands that write into the same pipe. */
export class StdinSource implements Source {
  private readonly prefix: string | undefined;
  private listener: LinkListener | undefined;
  private turn: Promise<void> = Promise.resolve();
  private readonly stopReading = new Cancel();
  private pipe: Promise<void> | undefined;
  private pipeEnded = false;
  private isEmpty = true;
  private endedBeforePipe = false;
  private cameLate = false;
  /** All records so far are held by a state, so a signal need not wait for the backlog. */
  private hasOnlyPositions = true;

  constructor(
    private readonly options: Partial<ReadOptions>,
    private readonly run: Run,
    /** Makes records of lines that need not be JSON. */
    private readonly convert?: (block: Lines) => Batch,
    private readonly descriptor = 0,
  ) {
    const prefix = pipePrefix(descriptor);
    this.prefix = prefix && folderIsPrivate() ? prefix : undefined;
    Object.assign(run.input, { rereadable: false, isTyped: isatty(descriptor) });
  }

  async read(outlet: Outlet): Promise<Ending | undefined> {
    const { run, prefix } = this;
    if (prefix) run.input.fractionRead ??= () => outlet.stats.out / readForecast(prefix);
    if (prefix && this.options.format !== 'csv' && this.options.format !== 'tsv') {
      this.listener = new LinkListener(prefix, run, {
        records: (records) => this.emitLinked(records, outlet).catch((error) => outlet.finish(failed(error))),
        flush: () => this.inTurn(async () => outlet.flush()),
      });
      // A signal must not cut this short: reading the pipe would make such a writer ack its record.
      await this.listener.waitForEarlyWriters(run.abort);
    }
    try {
      outlet.closed.throwIfCancelled();
      this.pipe = this.readPipe(outlet);
      await outlet.closed.race(this.listener ? this.untilEnd(this.listener, this.pipe) : this.pipe);
      return COMPLETE;
    } catch (error) {
      if (!outlet.closed.reason) throw error;
      if (run.stop.reason && this.listener) await this.drainLinks(this.listener);
      return undefined;
    } finally {
      if (!this.endedBeforePipe) this.stopReading.cancel();
    }
  }

  async close(): Promise<void> {
    const { listener, pipe } = this;
    if (this.endedBeforePipe && listener && pipe) {
      const ended = Promise.race([pipe, listener.bell.until(() => this.cameLate)]);
      await this.run.stop.race(ended).catch(() => {});
    }
    await listener?.close();
    if (this.prefix && this.pipeEnded) removeNotes(this.prefix);
    if (this.cameLate) {
      const step = this.run.demand.waitsForEnd;
      throw new Failure(
        'broken',
        `more input came after ${step} had ended, and is not in its result. Feed it from one command.`,
      );
    }
  }

  private async emitLinked(records: Item[], outlet: Outlet): Promise<void> {
    const { options, run } = this;
    this.hasOnlyPositions &&= records.every(({ claim }) => claim.terms === 'position');
    Object.assign(run.input, { consumes: true, rereadable: this.hasOnlyPositions });
    if (records.length === 0) return;
    if (!options.items && (options.format ?? 'ndjson') === 'ndjson') return this.emit(batchOf(records), outlet);
    const { reread } = await import('./reread.ts');
    for await (const items of reread(records, options, run)) await this.emit(batchOf(items), outlet);
  }

  /** A writer that waits for receipts cannot close the pipe, so a step that needs the end must take its word for it. */
  private async untilEnd(listener: LinkListener, pipe: Promise<void>): Promise<void> {
    let failure: unknown;
    pipe.catch((error) => (failure = error)).finally(() => listener.bell.ring());
    for (;;) {
      const { peers } = listener;
      failure ??=
        peers.find((peer) => peer.failure)?.failure ??
        (peers.some((peer) => peer.ending === 'failed') ? BROKEN : undefined);
      if (failure) throw failure;
      if (peers.every((peer) => peer.ending)) {
        this.endedBeforePipe = !this.pipeEnded && peers.length > 0 && this.run.demand.waitsForEnd !== undefined;
        if (this.pipeEnded || this.endedBeforePipe) return this.turn;
      }
      await listener.bell.next();
    }
  }

  private async drainLinks(listener: LinkListener): Promise<void> {
    for (const peer of listener.peers) peer.askToStop();
    await this.run.abort.race(listener.bell.until(() => listener.peers.every((peer) => peer.ending)));
  }

  private async readPipe(outlet: Outlet): Promise<void> {
    const input = new DescriptorInput(this.descriptor, this.stopReading);
    const { size } = input;
    if (size)
      Object.assign(this.run.input, { bytes: size, rereadable: true, fractionRead: () => input.bytesRead / size });
    const origin = { name: 'stdin', meta: { file: '-' } };
    const impliedFormat = (): 'ndjson' | undefined => {
      const notes = this.notes();
      return notes.length > 0 && notes.every((note) => note.format === 'ndjson') && !this.options.delimiter
        ? 'ndjson'
        : undefined;
    };
    const chunks = this.checked(input);
    for await (const block of readRecords(
      { chunks, origin, impliedFormat, useBlocks: () => input.useBlocks() },
      this.options,
    )) {
      this.hasOnlyPositions = false;
      await this.emit(this.convert?.(block) ?? block, outlet);
    }
    this.pipeEnded = true;
  }

  /** Fails before a last half line can pass for a record. */
  private async *checked(input: DescriptorInput): AsyncGenerator<Buffer> {
    let isFirst = true;
    for await (const chunk of input) {
      if (isFirst) this.learnFrom(this.notes());
      isFirst = false;
      yield chunk;
    }
    const notes = this.notes();
    this.learnFrom(notes);
    if (notes.some(({ verdict }) => verdict === 'broken' || !verdict)) throw BROKEN;
    const isKnownClean = notes.length > 0 || input.isFile;
    this.run.input.doubtful =
      notes.some(({ verdict }) => verdict === 'doubtful') || (isFirst && this.isEmpty && !isKnownClean);
  }

  private learnFrom(notes: Note[]): void {
    const { input } = this.run;
    input.consumes ||= notes.some((note) => note.consumes);
    if (notes.length > 0) input.rereadable = !input.consumes && notes.every((note) => note.rereadable);
  }

  private notes(): Note[] {
    return this.prefix ? readNotes(this.prefix) : [];
  }

  private emit(batch: Batch, outlet: Outlet): Promise<void> {
    this.isEmpty = false;
    if (!this.endedBeforePipe) return this.inTurn(() => outlet.emit(batch));
    this.cameLate = true;
    this.listener?.bell.ring();
    return this.turn;
  }

  /** The pipe and the links take turns, in the order in which their records came. */
  private inTurn(action: () => Promise<void>): Promise<void> {
    this.turn = this.turn.then(action);
    return this.turn;
  }
}
