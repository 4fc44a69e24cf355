import { mkdirSync } from 'node:fs';
import { dirname } from 'node:path';
import { Failure, toFailure, UsageError } from '../../core/errors.ts';
import { fileFailure, inFolder } from '../../core/files.ts';
import { say } from '../../core/stderr.ts';
import { type Batch, batchOf, copyItems } from '../../engine/batch.ts';
import type { Ending, Rejection, Sink } from '../../engine/contracts.ts';
import type { Item } from '../../engine/item.ts';
import { compilePath } from '../../expr/file-path.ts';
import type { Template } from '../../expr/template.ts';
import { formatOfName } from '../../formats/options.ts';
import { createEncoder, type Encoder, HEADER_RECORDS, isTabular } from '../../formats/write.ts';
import type { Site } from '../connector.ts';
import { encodeBatch } from '../encode.ts';
import type { FileSinkOptions } from './index.ts';
import { OutputFile } from './output-file.ts';

interface Target {
  file: OutputFile;
  encoder?: Encoder;
  /** Small writes wait here, unless they must be durable. */
  waiting: Buffer[];
  waitingBytes: number;
}

const WRITE_AT = 64 * 1024;
const MOST_WAITING = 16 * 2 ** 20;
const LONGEST_NAME = 255;

/** Such a name is the fault of one record, and must not end the run as a failing disk does. */
function checkNameLengths(path: string): void {
  if (path.split('/').some((name) => Buffer.byteLength(name) > LONGEST_NAME))
    throw new Failure('file', `the file name for this record is longer than ${LONGEST_NAME} bytes. Shorten the value.`);
}

/** Writes beside each target and renames on success. Where the source uses its records up, it writes in place. */
export class FileSink implements Sink {
  readonly firstRecords: number | undefined;
  private readonly targets = new Map<string, Target>();
  readonly pathOf: (item: Item) => string;
  private readonly fixedPath: string | undefined;
  private readonly format: FileSinkOptions['format'];
  private waitingBytes = 0;

  constructor(
    template: Template,
    isFixed: boolean,
    private readonly options: FileSinkOptions,
    private readonly site: Site,
  ) {
    this.pathOf = compilePath(template, site.language);
    this.fixedPath = isFixed ? this.pathOf(site.blank) : undefined;
    this.format = options.format ?? formatOfName(this.fixedPath ?? template.source);
    this.firstRecords = isTabular(this.format) ? HEADER_RECORDS : undefined;
    if (options.append && options.overwrite) throw new UsageError('choose append or overwrite, not both.', site.place);
    if (options.append && this.format === 'json')
      throw new UsageError('a JSON list cannot be appended to. Write ndjson instead.', site.place);
  }

  private get isInPlace(): boolean {
    return this.site.run.input.consumes || this.options.sync === true;
  }

  isSeenAtOnce(): boolean {
    return this.isInPlace || this.options.append === true;
  }

  open(): void {
    if (this.fixedPath !== undefined && !this.options.append) this.checkReplaceable(this.targetAt(this.fixedPath).file);
  }

  async write(batch: Batch): Promise<Rejection[]> {
    const rejections: Rejection[] = [];
    const inPlace = this.isInPlace;
    const written: Target[] = [];
    for (const [path, part] of this.split(batch, rejections)) {
      const target = this.targetAt(path);
      written.push(target);
      await this.attempt(target, async () => {
        if (inPlace) this.checkReplaceable(target.file);
        if (inPlace) target.file.commit();
        const bytes = encodeBatch(target.encoder ?? (await this.begin(target)), part, this.site, rejections);
        const isDue = inPlace || !target.file.isDraft || target.waitingBytes + bytes.length >= WRITE_AT;
        this.hold(target, isDue ? bytes : Buffer.from(bytes));
        if (isDue) await this.writeWaiting(target);
      });
    }
    if (inPlace) await Promise.all(written.map((target) => this.attempt(target, () => target.file.sync())));
    if (this.waitingBytes > MOST_WAITING) await this.forEachTarget((target) => this.writeWaiting(target));
    return rejections;
  }

  async close(ending: Ending): Promise<void> {
    const { rereadable } = this.site.run.input;
    const isWhole = this.site.run.isWhole(ending);
    try {
      if (isWhole && this.fixedPath !== undefined && this.options.append && !this.options.sync)
        this.targetAt(this.fixedPath);
      if (isWhole) await this.commit();
      else if (ending.kind === 'stopped' && !rereadable) await this.forEachTarget((target) => this.keepPartial(target));
      else await this.forEachTarget(async (target) => (target.file.isDraft ? undefined : this.finish(target)));
    } finally {
      for (const { file } of this.targets.values()) await file.close();
    }
  }

  /** No file is replaced until all are on disk. */
  private async commit(): Promise<void> {
    await this.forEachTarget(async (target) => {
      this.checkReplaceable(target.file);
      await this.finish(target);
    });
    await this.forEachTarget(async ({ file }) => file.commit());
    await this.forEachTarget(({ file }) => file.sync());
  }

  private async finish(target: Target): Promise<void> {
    const isUntouched = !target.encoder;
    const tail = (target.encoder ?? (await this.begin(target))).end();
    this.hold(target, Buffer.from(tail));
    if (target.waitingBytes > 0 || (isUntouched && !(target.file.hasContent && this.options.append)))
      await this.writeWaiting(target);
    await target.file.sync();
  }

  /** What came from a pipe cannot be read again, but half a file must not pass for the whole. */
  private async keepPartial(target: Target): Promise<void> {
    const { file, encoder } = target;
    if (encoder) await this.finish(target);
    if (!encoder || !file.isDraft) return;
    file.commit(`${file.path}.partial`);
    say(`${file.path} is left as it was. The records so far are in ${file.path}.partial`);
  }

  private checkReplaceable({ isDraft, hasContent, path }: OutputFile): void {
    const { consumes, doubtful } = this.site.run.input;
    if (!isDraft || !hasContent || this.options.overwrite) return;
    if (consumes) {
      const message = `${path} has content, and this source does not give its records twice. Add --append, or --overwrite to replace it.`;
      throw new Failure('usage', message, { fatal: true });
    }
    if (doubtful) {
      const message = `the input was empty, and whatever wrote it may have failed, so ${path} is left as it was. --overwrite replaces it anyway.`;
      throw new Failure('empty', message, { fatal: true });
    }
  }

  private split(batch: Batch, rejections: Rejection[]): Iterable<[path: string, part: Batch]> {
    if (this.fixedPath !== undefined) return [[this.fixedPath, batch]];
    const parts = new Map<string, Batch & { kind: 'items' }>();
    for (const item of copyItems(batch, this.site.run.scope)) {
      try {
        const path = this.pathOf(item);
        if (!parts.has(path)) checkNameLengths(path);
        if (!parts.get(path)?.items.push(item)) parts.set(path, batchOf([item]));
      } catch (error) {
        rejections.push({ item, failure: toFailure(error) });
        if (!this.site.goesOnAfter(item)) break;
      }
    }
    return parts;
  }

  private targetAt(written: string): Target {
    const known = this.targets.get(written);
    if (known) return known;
    const path = inFolder(this.site.folder, written);
    try {
      if (this.fixedPath === undefined) mkdirSync(dirname(path), { recursive: true });
      const target = { file: new OutputFile(path, this.options.append === true), waiting: [], waitingBytes: 0 };
      this.targets.set(written, target);
      return target;
    } catch (error) {
      throw fileFailure('write', path, error);
    }
  }

  private async begin(target: Target): Promise<Encoder> {
    const existing = this.options.append && target.file.hasContent ? await target.file.existing() : undefined;
    if (existing && !existing.endsLine) this.hold(target, Buffer.from('\n'));
    target.encoder = await createEncoder({ ...this.options, format: this.format }, existing?.head);
    return target.encoder;
  }

  private hold(target: Target, bytes: Buffer): void {
    target.waiting.push(bytes);
    target.waitingBytes += bytes.length;
    this.waitingBytes += bytes.length;
  }

  private async writeWaiting(target: Target): Promise<void> {
    const { waiting } = target;
    this.waitingBytes -= target.waitingBytes;
    Object.assign(target, { waiting: [], waitingBytes: 0 });
    if (waiting.length > 0) await target.file.write(waiting.length === 1 ? waiting[0] : Buffer.concat(waiting));
  }

  private async forEachTarget(action: (target: Target) => Promise<void>): Promise<void> {
    for (const target of this.targets.values()) await this.attempt(target, () => action(target));
  }

  private attempt({ file }: Target, action: () => Promise<void>): Promise<void> {
    return action().catch((error) => {
      throw fileFailure('write', file.path, error);
    });
  }
}
