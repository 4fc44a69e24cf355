import type { Stats } from 'node:fs';
import { chmodSync, chownSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { hostname } from 'node:os';
import { basename, dirname, join } from 'node:path';
import { isAlive } from '../../core/processes.ts';

const sweptFolders = new Set<string>();

let draftsSoFar = 0;

/** An empty hidden file beside the target, with the owner and mode of the file that it will replace. */
export function createDraft(target: string, replaced: Stats | undefined): string {
  const folder = dirname(target);
  removeAbandonedDrafts(folder);
  const draft = join(folder, `.${basename(target).slice(0, 40)}.${hostname()}.${process.pid}-${draftsSoFar++}.draft`);
  writeFileSync(draft, '', { flag: 'wx', mode: replaced ? 0o600 : 0o666 });
  if (replaced && process.getuid?.() === 0) chownSync(draft, replaced.uid, replaced.gid);
  if (replaced) chmodSync(draft, replaced.mode);
  return draft;
}

/** A killed run cannot remove its own. */
function removeAbandonedDrafts(folder: string): void {
  if (sweptFolders.has(folder)) return;
  sweptFolders.add(folder);
  for (const name of readdirSync(folder)) {
    const [ending, pid] = /\.(\d+)-\d+\.draft$/.exec(name) ?? [];
    const isOurs = ending && name.startsWith('.') && name.endsWith(`.${hostname()}${ending}`);
    if (isOurs && !isAlive({ host: hostname(), pid: Number(pid) })) rmSync(join(folder, name), { force: true });
  }
}
