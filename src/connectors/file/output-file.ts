import {
  accessSync,
  closeSync,
  constants,
  fstatSync,
  openSync,
  readSync,
  realpathSync,
  renameSync,
  rmSync,
  statSync,
} from 'node:fs';
import { type FileHandle, open } from 'node:fs/promises';
import { promisify } from 'node:util';
import { Failure } from '../../core/errors.ts';
import { syncFolderOf } from '../../core/files.ts';
import { Byte } from '../../json/scan.ts';
import { append, undoTornWrite } from './append.ts';
import { createDraft } from './drafts.ts';

const GZIP_MEMBER = 256 * 1024;
const HEAD_LENGTH = 256 * 1024;
/** The file behind such a name belongs to whoever opened it. */
const OPEN_DESCRIPTOR = /^\/(?:dev\/(?:stderr$|fd\/)|proc\/self\/fd\/)/;

/** One target file. It keeps no descriptor between writes, because a split may have more files than a process may open. */
export class OutputFile {
  readonly isGzip: boolean;
  /** The file had something in it before this run. */
  readonly hasContent: boolean;
  /** Where the bytes go until `commit`. Nothing once they go to the target itself. */
  private draft: string | undefined;
  private readonly target: string;
  /** A device or a named pipe, which can only be written in place. */
  private readonly isSpecial: boolean;
  private handle: FileHandle | undefined;
  private isListed = false;

  constructor(
    readonly path: string,
    appends: boolean,
  ) {
    const stats = statSync(path, { throwIfNoEntry: false });
    if (stats?.isDirectory()) throw new Failure('file', `cannot write ${path}: it is a folder.`, { fatal: true });
    if (stats) accessSync(path, constants.W_OK);
    this.isGzip = /\.gz$/i.test(path);
    this.isSpecial = stats !== undefined && (!stats.isFile() || OPEN_DESCRIPTOR.test(path));
    this.target = stats?.isFile() ? realpathSync(path) : path;
    const isRegular = stats !== undefined && !this.isSpecial;
    if (isRegular && appends) undoTornWrite(this.target);
    this.hasContent = isRegular && statSync(this.target).size > 0;
    if (!appends && !this.isSpecial) this.draft = createDraft(this.target, stats);
  }

  get isDraft(): boolean {
    return this.draft !== undefined;
  }

  /** The start of what is there, as text, and whether its last line has a line feed. */
  async existing(): Promise<{ head: string; endsLine: boolean }> {
    const descriptor = openSync(this.target, 'r');
    try {
      const bytes = Buffer.alloc(HEAD_LENGTH);
      const head = bytes.subarray(0, readSync(descriptor, bytes));
      if (this.isGzip) {
        const zlib = await import('node:zlib');
        return {
          head: zlib.gunzipSync(head.subarray(0, 32 * 1024), { finishFlush: zlib.constants.Z_SYNC_FLUSH }).toString(),
          endsLine: true,
        };
      }
      const last = Buffer.alloc(1);
      readSync(descriptor, last, 0, 1, fstatSync(descriptor).size - 1);
      return { head: head.toString(), endsLine: last[0] === Byte.LineFeed };
    } finally {
      closeSync(descriptor);
    }
  }

  /** Each write to a gzip file ends a member, so the file is whole after every one. */
  async write(plain: Buffer): Promise<void> {
    const bytes = this.isGzip ? await gzip(plain) : plain;
    if (this.isSpecial) {
      this.handle ??= await open(this.path, 'a');
      return this.handle.writeFile(bytes);
    }
    append(this.draft ?? this.target, bytes, this.isDraft);
  }

  async sync(): Promise<void> {
    if (this.isSpecial) return (await this.handle?.stat())?.isFile() ? this.handle?.datasync() : undefined;
    const file = await open(this.draft ?? this.target, 'a');
    await file.datasync().finally(() => file.close());
    if (this.draft || this.isListed) return;
    syncFolderOf(this.target);
    this.isListed = true;
  }

  /** Puts the draft in the target's place. Later writes go there directly. */
  commit(name = this.target): void {
    if (this.draft) renameSync(this.draft, name);
    this.draft = undefined;
  }

  async close(): Promise<void> {
    if (this.draft) rmSync(this.draft, { force: true });
    await this.handle?.close();
  }
}

/** In several members at once, on the thread pool. */
async function gzip(bytes: Buffer): Promise<Buffer> {
  const compress = promisify((await import('node:zlib')).gzip);
  const count = Math.max(Math.ceil(bytes.length / GZIP_MEMBER), 1);
  const parts = Array.from({ length: count }, (_, index) =>
    bytes.subarray(index * GZIP_MEMBER, (index + 1) * GZIP_MEMBER),
  );
  return Buffer.concat(await Promise.all(parts.map((part) => compress(part))));
}
