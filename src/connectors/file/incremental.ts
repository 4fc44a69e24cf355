import { existsSync, readdirSync, statSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { inFolder } from '../../core/files.ts';
import { say } from '../../core/stderr.ts';
import { pause } from '../../core/wait.ts';
import { batchOf, type Lines } from '../../engine/batch.ts';
import type { Outlet, Source } from '../../engine/contracts.ts';
import { Item } from '../../engine/item.ts';
import { Ledger } from '../../engine/ledger.ts';
import { formatOfName } from '../../formats/options.ts';
import { decodeLines } from '../../formats/problem.ts';
import { readRecords } from '../../formats/read.ts';
import { Byte } from '../../json/scan.ts';
import type { Site } from '../connector.ts';
import { emitAll } from '../emit.ts';
import { StateFile } from '../state-file.ts';
import { type Fingerprint, GrowingFile } from './growing-file.ts';
import type { FileSourceOptions } from './index.ts';
import { expandPaths } from './paths.ts';
import { originOf } from './read-file.ts';

/** How far one file has been delivered. Counting records serves every format, gzip too. */
interface Mark extends Fingerprint {
  path: string;
  inode: string;
  records: number;
  /** How many of them had their line feed. */
  whole: number;
}

/** A file of this run. A path has several in turn when its file is rotated or truncated. */
interface Reading {
  mark(): Mark;
  ledger: Ledger<number>;
  finished: boolean;
}

/** Files under `--state` or `--follow`. */
export class IncrementalSource implements Source {
  private state: StateFile<{ files: Mark[] }> | undefined;
  /** Marks of earlier runs that no file of this one has taken over yet. */
  private earlier: Mark[] = [];
  private readings: Reading[] = [];

  constructor(
    private readonly patterns: string[],
    private readonly options: FileSourceOptions,
    private readonly site: Site,
  ) {
    Object.assign(site.run.input, {
      consumes: true,
      isEndless: options.follow,
      rereadable: options.state !== undefined,
    });
  }

  async read(outlet: Outlet): Promise<undefined> {
    const { state, follow } = this.options;
    const { run, folder } = this.site;
    const paths = await expandPaths(this.patterns, folder);
    if (state) {
      this.state = new StateFile(inFolder(folder, state), 'files', run, () => ({ files: this.marks() }));
      this.earlier = this.state.saved.files ?? [];
    }
    for (const path of this.rotatedAway(paths)) await this.readFile(path, 'remainder', outlet);
    if (follow) await Promise.all(paths.map((path) => this.follow(path, outlet)));
    else for (const path of paths) await this.readFile(path, 'once', outlet);
    if (!outlet.closed.reason)
      this.earlier = this.earlier.filter(
        ({ path, inode }) => inodeOf(path) === inode && !paths.some((read) => resolve(read) === path),
      );
  }

  async close(): Promise<void> {
    await Promise.all(this.readings.map(({ ledger }) => ledger.settled()));
    this.state?.close();
  }

  private marks(): Mark[] {
    return [...this.earlier, ...this.readings.map((reading) => reading.mark())];
  }

  /** Files that were renamed since the last run may have got more lines first. */
  private rotatedAway(paths: string[]): string[] {
    const listed = new Set(paths.map(inodeOf));
    return this.earlier
      .flatMap(({ path, inode }) => {
        if (listed.has(inode) || inodeOf(path) === inode || !existsSync(dirname(path))) return [];
        const name = readdirSync(dirname(path)).find((other) => inodeOf(join(dirname(path), other)) === inode);
        return name && paths.some((read) => resolve(read) === path) ? join(dirname(path), name) : [];
      })
      .filter((path) => statSync(path).isFile());
  }

  private async follow(path: string, outlet: Outlet): Promise<void> {
    for (let isFirst = true; !outlet.closed.reason; isFirst = false) {
      while (!existsSync(path)) await pause(100, outlet.closed);
      await this.readFile(path, isFirst && !this.state ? 'follow from end' : 'follow', outlet);
    }
  }

  private async readFile(
    path: string,
    how: 'remainder' | 'once' | 'follow' | 'follow from end',
    outlet: Outlet,
  ): Promise<void> {
    if (outlet.closed.reason) return;
    const follow = how.startsWith('follow');
    const file = new GrowingFile(path);
    try {
      const mark = await this.findMark(file);
      // The inode of a deleted log may now belong to a file that has nothing to do with it.
      if (how === 'remainder' && !mark?.length) return;
      if (!mark && this.earlier.some(({ inode }) => inode === file.inode))
        say(`${path} has changed since the last run, and is read from its start.`);
      const format = this.options.format ?? formatOfName(path) ?? (follow ? 'ndjson' : undefined);
      const header = how === 'follow from end' ? file.skipToEnd() : undefined;
      const origin = { ...originOf(path), ...(header?.length && { name: `${path} (from its end)` }) };
      const chunks = (async function* (): AsyncGenerator<Buffer> {
        if (header && (format === 'csv' || format === 'tsv')) yield header;
        yield* file.chunks(follow, outlet.closed);
      })();
      const blocks = readRecords({ chunks, origin, impliedFormat: () => format, growing: true }, this.options);
      await (this.state ? this.emitClaimed(blocks, file, mark, outlet) : emitAll(blocks, outlet));
    } finally {
      file.close();
    }
  }

  /** The mark whose bytes this file still starts with. */
  private async findMark(file: GrowingFile): Promise<Mark | undefined> {
    const candidates = this.earlier.filter(({ path, inode }) => inode === file.inode || path === resolve(file.path));
    for (const mark of candidates.sort((a, b) => b.length - a.length)) if (await file.startsWith(mark)) return mark;
    return undefined;
  }

  private async emitClaimed(
    blocks: AsyncIterable<Lines>,
    file: GrowingFile,
    earlier: Mark | undefined,
    outlet: Outlet,
  ): Promise<void> {
    // A last line that has grown since it was delivered is a new record.
    const delivered = earlier
      ? file.continuesLineAt(earlier.length)
        ? Math.min(earlier.whole, earlier.records)
        : earlier.records
      : 0;
    const ledger = new Ledger(delivered, () => this.state?.saveSoon());
    let count = 0;
    let whole = 0;
    const identity = { path: resolve(file.path), inode: file.inode };
    const mark = (): Mark =>
      earlier && (file.position < earlier.length || count < delivered)
        ? { ...earlier, ...identity, records: Math.max(ledger.checkpoint, earlier.records) }
        : { ...identity, ...file.fingerprint, records: ledger.checkpoint, whole };
    const reading = { mark, ledger, finished: false };
    const isSuperseded = (old: Reading): boolean =>
      old.finished && old.ledger.allDelivered && old.mark().path === identity.path;
    this.readings = [...this.readings.filter((old) => !isSuperseded(old)), reading];
    this.earlier = this.earlier.filter((other) => other !== earlier && other.inode !== file.inode);
    for await (const { bytes, origin, numbers } of blocks) {
      const first = count;
      for (let at = bytes.indexOf(Byte.LineFeed); at >= 0; at = bytes.indexOf(Byte.LineFeed, at + 1)) count++;
      // A last line without its line feed comes in a block of its own, after the file has been read to its end.
      if (!file.hasEnded) whole = count;
      if (count <= delivered) continue;
      const skipped = Math.max(delivered - first, 0);
      const items = decodeLines(bytes, origin)
        .slice(skipped)
        .map((text, index) => {
          const ordinal = first + skipped + index + 1;
          return new Item(
            text,
            origin,
            numbers?.[skipped + index] ?? ordinal,
            this.site.run.scope,
            ledger.claim(ordinal),
          );
        });
      await outlet.emit(batchOf(items));
      if (outlet.closed.reason) return;
    }
    reading.finished = true;
  }
}

function inodeOf(path: string): string | undefined {
  return statSync(path, { bigint: true, throwIfNoEntry: false })?.ino.toString();
}
