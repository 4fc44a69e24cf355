/** Where the commands at the two ends of a pipe find each other. Both ends of a Linux pipe have one inode. */

import { lstatSync, mkdirSync, readdirSync, readFileSync, readlinkSync, rmSync } from 'node:fs';
import { quietly } from '../../core/errors.ts';

/** Short and fixed: socket paths are limited, and the two ends may have different environments. */
export const FOLDER = `/tmp/pipeline-${process.getuid?.()}`;
/** Looking for abandoned files means looking at every process, so a few may gather first. */
const SWEEP_AT = 12;

let isPrivate: boolean | undefined;
let boot: string | undefined;

/** Only this user can enter it, so nobody else can read records or forge receipts. */
export function folderIsPrivate(): boolean {
  isPrivate ??= quietly(() => {
    mkdirSync(FOLDER, { recursive: true, mode: 0o700 });
    const stats = lstatSync(FOLDER);
    return stats.isDirectory() && stats.uid === process.getuid?.() && (stats.mode & 0o077) === 0;
  });
  return isPrivate === true;
}

/** Inode numbers start over at each boot, and the folder may outlive one. */
export function pipeAt(link: string): string | undefined {
  const inode = quietly(() => /^pipe:\[(\d+)\]$/.exec(readlinkSync(link))?.[1]);
  if (inode) boot ??= quietly(() => readFileSync('/proc/sys/kernel/random/boot_id', 'latin1').slice(0, 8)) ?? '';
  return inode && `${boot}-${inode}`;
}

/** The start of the paths of this pipe's files. Nothing for other descriptors, and for named pipes, which get reused. */
export function pipePrefix(descriptor: number): string | undefined {
  const pipe = pipeAt(`/proc/self/fd/${descriptor}`);
  return pipe && `${FOLDER}/${pipe}.`;
}

export function socketPath(prefix: string): string {
  return `${prefix}socket`;
}

export function listFolder(): string[] {
  return (quietly(() => readdirSync(FOLDER)) ?? []).map((name) => `${FOLDER}/${name}`);
}

export function remove(path: string): void {
  quietly(() => rmSync(path));
}

function isDeadSocket(path: string): boolean {
  return path.endsWith('.socket') && !quietly(() => readFileSync('/proc/net/unix', 'latin1'))?.includes(path);
}

/** Removes the files of pipes that no process holds any more. */
export function sweep(ownPrefix: string): void {
  const others = listFolder().filter((path) => !path.startsWith(ownPrefix));
  if (others.length < SWEEP_AT && !others.some(isDeadSocket)) return;
  const open = new Set<string | undefined>();
  for (const pid of readdirSync('/proc').filter(Number)) {
    for (const descriptor of quietly(() => readdirSync(`/proc/${pid}/fd`)) ?? [])
      open.add(pipeAt(`/proc/${pid}/fd/${descriptor}`));
  }
  for (const path of others) if (!open.has(path.slice(FOLDER.length + 1).split('.')[0])) remove(path);
}
