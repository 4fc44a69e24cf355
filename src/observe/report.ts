import { clock } from '../core/clock.ts';
import { redact } from '../core/secrets.ts';
import { counted, excerpt, grouped, printable } from '../core/text.ts';
import { formatDuration } from '../core/units.ts';
import type { Run } from '../engine/run.ts';
import type { StageStats } from '../engine/stats.ts';

export interface StageReport {
  name: string;
  in: number;
  out: number;
  failed: number;
  busyMs: number;
  waitingMs: number;
}

/** The figures of a run so far, as `--stats-file` and `/metrics` give them. */
export interface Report {
  version: 1;
  elapsedMs: number;
  records: Record<'read' | 'delivered' | 'skipped' | 'logged' | 'wrapped' | 'deadLettered' | 'returned', number>;
  execution: Record<'calls' | 'retries' | 'retryRate' | 'timeouts' | 'fallbacks' | 'breakerRejections', number>;
  cache: Record<'hits' | 'misses' | 'staleHits' | 'hitRate', number>;
  rateControl: { queueDepth: number };
  stages: StageReport[];
  bottleneck?: { stage: string; advice: string };
}

export function reportOf({ counters, stages, startedAt, delivered }: Run): Report {
  const elapsedMs = Math.round(clock() - startedAt);
  const { skipped, logged, wrapped, deadLettered, returned, calls, retries, timeouts, fallbacks, breakerRejections } =
    counters;
  const { cacheHits: hits, cacheMisses: misses, staleHits } = counters;
  const slowest = stages.toSorted((a, b) => b.busy.elapsed - a.busy.elapsed)[0];
  return {
    version: 1,
    elapsedMs,
    records: { read: stages[0]?.out ?? 0, delivered, skipped, logged, wrapped, deadLettered, returned },
    execution: { calls, retries, retryRate: ratio(retries, calls), timeouts, fallbacks, breakerRejections },
    cache: { hits, misses, staleHits, hitRate: ratio(hits, hits + misses) },
    rateControl: { queueDepth: counters.queued },
    stages: stages.map((stage, index) => {
      const busyMs = Math.min(Math.round(stage.busy.elapsed), elapsedMs);
      return {
        name: redact(stage.name),
        in: index === 0 ? stage.out : stage.in,
        out: stage.out,
        failed: stage.failed,
        busyMs,
        waitingMs: elapsedMs - busyMs,
      };
    }),
    bottleneck: slowest && { stage: redact(slowest.name), advice: adviceFor(slowest, slowest === stages[0]) },
  };
}

export function ratio(part: number, whole: number): number {
  return whole === 0 ? 0 : part / whole;
}

function adviceFor({ busy, throttled, backingOff, remedy }: StageStats, isSource: boolean): string {
  if (throttled.elapsed > busy.elapsed / 2)
    return 'It mostly waited for --throttle. Raise that, or send more at once with --batch-size.';
  if (backingOff.elapsed > busy.elapsed / 2)
    return 'It mostly waited between retries. Lower --delay, or raise --concurrency.';
  return (
    remedy ??
    (isSource
      ? 'The other stages keep up with their input, so look at what supplies it.'
      : 'It is limited by the processor.')
  );
}

export function statsTable({ stages, elapsedMs, bottleneck, execution, cache }: Report): string {
  const rows = [
    ['stage', 'in', 'out', 'failed', 'busy', 'waiting'],
    ...stages.map((stage) => [
      printable(excerpt(stage.name, 36)),
      ...[stage.in, stage.out, stage.failed].map(grouped),
      ...[stage.busyMs, stage.waitingMs].map(formatDuration),
    ]),
  ];
  const widths = rows[0].map((_, column) => Math.max(...rows.map((row) => row[column].length)));
  const lines = rows.map((row) =>
    row.map((cell, column) => (column === 0 ? cell.padEnd(widths[0]) : cell.padStart(widths[column]))).join('  '),
  );
  const totals = [
    `${formatDuration(elapsedMs)} in all`,
    execution.calls > 0 && counted(execution.calls, 'call'),
    execution.retries > 0 && `${grouped(execution.retries)} retried`,
    execution.timeouts > 0 && `${grouped(execution.timeouts)} timed out`,
    execution.fallbacks > 0 && counted(execution.fallbacks, 'fallback'),
    cache.hits + cache.misses > 0 && `${Math.round(cache.hitRate * 100)}% from the cache`,
  ];
  const verdict = bottleneck ? `Bottleneck: ${printable(bottleneck.stage)}.\n${bottleneck.advice}\n` : '';
  return `${lines.join('\n')}\n${totals.filter(Boolean).join(', ')}.\n${verdict}`;
}
