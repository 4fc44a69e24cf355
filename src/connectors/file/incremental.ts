import { existsSync, readdirSync, statSync } from 'node:fs';
import { basename, dirname, join, parse, resolve } from 'node:path';
import { inFolder } from '../../core/files.ts';
import { say } from '../../core/stderr.ts';
import { batchOf, type Lines } from '../../engine/batch.ts';
import type { Outlet, Source } from '../../engine/contracts.ts';
import { Item } from '../../engine/item.ts';
import { Ledger } from '../../engine/ledger.ts';
import { failed } from '../../engine/stage.ts';
import { formatOfName } from '../../formats/options.ts';
import { readRecords } from '../../formats/read.ts';
import { decodeLines } from '../../formats/text-lines.ts';
import { Byte } from '../../json/scan.ts';
import type { Site } from '../connector.ts';
import { emitAll } from '../emit.ts';
import { StateFile } from '../state-file.ts';
import { type Fingerprint, GrowingFile, inodeOf } from './growing-file.ts';
import type { FileSourceOptions } from './index.ts';
import { LastLine } from './last-line.ts';
import { expandPaths } from './paths.ts';
import { originOf } from './read-file.ts';
import { rotations } from './rotations.ts';

/** How far one file has been delivered. Counting records serves every format, gzip too. */
interface Mark extends Fingerprint {
  path: string;
  inode: string;
  records: number;
  /** How many of them had their line feed. */
  whole: number;
}

type How = 'remainder' | 'once' | 'follow' | 'follow from end';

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
    // A file has one mark, however many globs or links name it.
    const paths = [
      ...new Map((await expandPaths(this.patterns, folder)).map((path) => [inodeOf(path), path])).values(),
    ];
    if (state) {
      this.state = new StateFile(inFolder(folder, state), 'files', run, () => ({ files: this.marks() }));
      this.earlier = this.state.saved.files ?? [];
    }
    for (const path of this.rotatedAway(paths)) await this.readPath(path, 'remainder', outlet);
    if (follow)
      await Promise.all(
        paths.map((path) =>
          this.follow(path, outlet).catch((error) => outlet.closed.reason || outlet.finish(failed(error))),
        ),
      );
    else for (const path of paths) await this.readPath(path, 'once', outlet);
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
    let how: How = this.state ? 'follow' : 'follow from end';
    for await (const file of rotations(path, outlet.closed)) {
      await this.readFile(file, how, outlet);
      how = 'follow';
    }
  }

  private async readPath(path: string, how: How, outlet: Outlet): Promise<void> {
    if (outlet.closed.reason) return;
    const file = new GrowingFile(path);
    await this.readFile(file, how, outlet).finally(() => file.close());
  }

  private async readFile(file: GrowingFile, how: How, outlet: Outlet): Promise<void> {
    const { path } = file;
    const { encoding, delimiter, numbers } = this.options;
    const follow = how.startsWith('follow');
    const mark = await this.findMark(file);
    // The inode of a deleted log may now belong to a file that has nothing to do with it.
    if (how === 'remainder' && (!mark || (mark.length === 0 && !basename(path).startsWith(parse(mark.path).name))))
      return;
    if (!mark && this.earlier.some(({ inode }) => inode === file.inode))
      say(`${path} has changed since the last run, and is read from its start.`);
    // A rotated file goes by the name of its log, whose ending tells the format.
    const name = how === 'remainder' && mark ? mark.path : path;
    const implied = delimiter || numbers ? 'csv' : follow ? 'ndjson' : undefined;
    const format = this.options.format ?? formatOfName(name) ?? implied;
    const header = how === 'follow from end' ? file.skipToEnd() : undefined;
    const origin = { ...originOf(path), ...(header?.length && { name: `${path} (from its end)` }) };
    const lastLine = new LastLine(file, !format || format.endsWith('json'), how !== 'once');
    const hasPlainLines = !file.isGzip && !encoding?.startsWith('utf-16');
    const chunks = (async function* (): AsyncGenerator<Buffer> {
      if (header && (format === 'csv' || format === 'tsv')) yield header;
      const bytes = file.chunks(follow, outlet.closed);
      yield* hasPlainLines ? lastLine.watch(bytes) : bytes;
    })();
    const blocks = readRecords({ chunks, origin, impliedFormat: () => format, growing: true }, this.options);
    await (this.state ? this.emitClaimed(blocks, { file, name, lastLine }, mark, outlet) : emitAll(blocks, outlet));
  }

  /** The mark whose bytes this file still starts with. */
  private async findMark(file: GrowingFile): Promise<Mark | undefined> {
    const candidates = this.earlier.filter(({ path, inode }) => inode === file.inode || path === resolve(file.path));
    for (const mark of candidates.sort((a, b) => b.length - a.length)) if (await file.startsWith(mark)) return mark;
    return undefined;
  }

  private async emitClaimed(
    blocks: AsyncIterable<Lines>,
    { file, name, lastLine }: { file: GrowingFile; name: string; lastLine: LastLine },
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
    const mark = (): Mark => {
      // Under its log's name, the next run looks for a rotated file again.
      const path = resolve(reading.finished && ledger.allDelivered ? file.path : name);
      const identity = { path, inode: file.inode };
      const whole = lastLine.isRecord ? Math.max(count - 1, 0) : count;
      return earlier && (file.position < earlier.length || count < delivered)
        ? { ...earlier, ...identity, records: Math.max(ledger.checkpoint, earlier.records) }
        : { ...identity, ...file.fingerprint, records: ledger.checkpoint, whole };
    };
    const reading: Reading = { mark, ledger, finished: false };
    const isSuperseded = (old: Reading): boolean =>
      old.finished && old.ledger.allDelivered && old.mark().path === resolve(file.path);
    this.readings = [...this.readings.filter((old) => !isSuperseded(old)), reading];
    this.earlier = this.earlier.filter((other) => other !== earlier && other.inode !== file.inode);
    this.state?.saveSoon();
    for await (const { bytes, origin, numbers } of blocks) {
      const first = count;
      for (let at = bytes.indexOf(Byte.LineFeed); at >= 0; at = bytes.indexOf(Byte.LineFeed, at + 1)) count++;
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
