import { existsSync, readFileSync } from 'node:fs';
import { hostname } from 'node:os';
import { codeOf } from './errors.ts';

/** Tells a process from a later one with the same id. */
export interface ProcessMark {
  host: string;
  pid: number;
  started?: string;
}

export function ownMark(): ProcessMark {
  return { host: hostname(), pid: process.pid, started: startOf(process.pid) };
}

/** A process on another host counts as alive. */
export function isAlive({ host, pid, started }: ProcessMark): boolean {
  if (host !== hostname()) return true;
  if (started !== undefined && existsSync('/proc/self')) return startOf(pid) === started;
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return codeOf(error) === 'EPERM';
  }
}

/** When a process started, in clock ticks. Nothing once it has ended, even if its parent has not noticed. */
export function startOf(pid: number): string | undefined {
  try {
    const stat = readFileSync(`/proc/${pid}/stat`, 'latin1');
    const columns = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
    return columns[0] === 'Z' ? undefined : columns[19];
  } catch {
    return undefined;
  }
}
