import { readdirSync, readFileSync } from 'node:fs';
import { quietly } from '../../core/errors.ts';
import { pipeAt } from './pipe-folder.ts';

const DRY_RUN = /^[^\0]*\0(?:[^\0]*\/)?(?:pipeline|push|msg)(?:\.js)?\0(?:.*\0)?--dry-run\0/s;

/**
 * Whether a later command of this pipe is a dry run. The link tells only once a record has got there, and by then a
 * filter on the way may have had others acked.
 */
export function feedsDryRun(): boolean {
  const pids = (quietly(() => readdirSync('/proc')) ?? []).filter(Number);
  const inputs = pids.map((pid) => pipeAt(`/proc/${pid}/fd/0`));
  const pipes = new Set([pipeAt('/proc/self/fd/1')]);
  for (const pipe of pipes) {
    for (const pid of pids.filter((_, index) => pipe && inputs[index] === pipe)) {
      if (DRY_RUN.test(quietly(() => readFileSync(`/proc/${pid}/cmdline`, 'utf8')) ?? '')) return true;
      pipes.add(pipeAt(`/proc/${pid}/fd/1`));
    }
  }
  return false;
}
