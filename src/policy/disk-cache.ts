import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import cacache from 'cacache';
import { fileFailure } from '../core/files.ts';
import { mask, secretsOf } from '../core/secrets.ts';
import type { CacheEntry } from './cache.ts';

/** The folder's name is the format's version. */
const FORMAT = 'v1';
const DISK_LIMIT = 2 ** 30;
const PRUNE_EVERY = 3_600_000;

export class DiskCache {
  private readonly folder: string;
  private written = 0;

  constructor(folder: string) {
    this.folder = join(folder, FORMAT);
  }

  open(): void {
    try {
      mkdirSync(this.folder, { recursive: true, mode: 0o700 });
    } catch (error) {
      throw fileFailure('make the cache folder', this.folder, error);
    }
  }

  /** A damaged entry is a miss. */
  async get(key: string): Promise<CacheEntry | undefined> {
    const found = await cacache.get(this.folder, key).catch(() => undefined);
    return found && { storedAt: found.metadata.storedAt, text: found.data.toString() };
  }

  /** A result that echoes a secret stays in memory only. */
  async put(key: string, { storedAt, text }: CacheEntry, lifetime: number, request: unknown): Promise<void> {
    if (mask(text, secretsOf(request)) !== text) return;
    this.written += text.length;
    await cacache
      .put(this.folder, key, text, { metadata: { storedAt, keepUntil: storedAt + lifetime } })
      .catch((error) => {
        throw fileFailure('write to the cache in', this.folder, error);
      });
  }

  /** Drops what has expired, and the oldest entries past the limit. It reads the whole cache, so it runs seldom. */
  async prune(): Promise<void> {
    const lastRun = await cacache.verify.lastRun(this.folder).catch(() => new Date(0));
    if (this.written === 0 || (Date.now() - lastRun.getTime() < PRUNE_EVERY && this.written < DISK_LIMIT / 10)) return;
    const entries = Object.values(await cacache.ls(this.folder)).sort((a, b) => b.time - a.time);
    let size = 0;
    const dropped = new Set<string>();
    for (const entry of entries) {
      size += Math.max(entry.size, 4096);
      if (size > DISK_LIMIT || entry.metadata.keepUntil < Date.now()) dropped.add(entry.key);
    }
    const filter = ({ key }: { key: string }): boolean => !dropped.has(key);
    // Another run may be writing, and then the next one prunes.
    await cacache.verify(this.folder, { filter } as object).catch(() => {});
  }
}
