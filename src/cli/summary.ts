/** What a command says when its run has ended. */

import { writeFileSync } from 'node:fs';
import type { Failure } from '../core/errors.ts';
import { fileFailure } from '../core/files.ts';
import { say, writeStderr } from '../core/stderr.ts';
import { counted } from '../core/text.ts';
import type { Run } from '../engine/run.ts';
import type { Counters } from '../engine/stats.ts';

export function retryHint({ facts, code, message }: Failure): string {
  const wouldHelp = facts.transient && facts.attempts === undefined && ['http', 'network', 'timeout'].includes(code);
  return wouldHelp ? `${message.endsWith('.') ? '' : '.'} --retry N would try again.` : '';
}

export function reportCounts({ skipped, logged, wrapped, deadLettered, returned }: Counters): void {
  const counts = {
    skipped,
    logged,
    'wrapped as errors': wrapped,
    'dead-lettered': deadLettered,
    'returned to the queue': returned,
  };
  const parts = Object.entries(counts).flatMap(([fate, count]) =>
    count > 0 ? `${counted(count, 'failed record')} ${fate}` : [],
  );
  if (parts.length > 0) say(`${parts.join(', ')}.`);
}

export async function reportStats(run: Run, showsTable: boolean | undefined, file: string | undefined): Promise<void> {
  const { reportOf, statsTable } = await import('../observe/report.ts');
  const report = reportOf(run);
  if (showsTable) writeStderr(statsTable(report));
  try {
    if (file) writeFileSync(file, `${JSON.stringify(report, undefined, 2)}\n`);
  } catch (error) {
    throw fileFailure('write', file ?? '', error);
  }
}
