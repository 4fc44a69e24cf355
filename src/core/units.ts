import { UsageError } from './errors.ts';

const SECONDS = { s: 1000, sec: 1000, second: 1000, seconds: 1000 };
const MINUTES = { m: 60_000, min: 60_000, minute: 60_000, minutes: 60_000 };
const HOURS = { h: 3_600_000, hour: 3_600_000, hours: 3_600_000 };
const DAYS = { d: 86_400_000, day: 86_400_000, days: 86_400_000 };
const MILLISECONDS = new Map(Object.entries({ ms: 1, ...SECONDS, ...MINUTES, ...HOURS, ...DAYS }));
const BYTES = new Map(Object.entries({ '': 1, b: 1, kb: 2 ** 10, mb: 2 ** 20, gb: 2 ** 30 }));

export interface Rate {
  count: number;
  span: number;
}

export function parseDuration(text: string): number {
  if (/^\d+(\.\d+)?$/.test(text)) throw new UsageError(`${text} needs a unit, such as ${text}s or ${text}ms.`);
  const milliseconds = measure(text, MILLISECONDS);
  if (milliseconds === undefined) throw new UsageError(`"${text}" is not a duration. Write 250ms, 5s, 1min, 2h or 1d.`);
  return milliseconds;
}

export function parseSize(text: string): number {
  const bytes = measure(text, BYTES);
  if (!bytes) throw new UsageError(`"${text}" is not a size. Write bytes, or 200KB, 16MB or 1GB.`);
  return Math.ceil(bytes);
}

/** `100/1min`; the 1 may be left out. */
export function parseRate(text: string): Rate {
  const [, count, span] = /^\s*(\d+)\s*\/\s*(\S.*)$/.exec(text) ?? [];
  if (!Number(count)) throw new UsageError(`"${text}" is not a count per duration. Write 10/1s or 100/1min.`);
  return { count: Number(count), span: parseDuration(/^\d/.test(span) ? span : `1${span}`) };
}

export function formatDuration(milliseconds: number): string {
  if (milliseconds < 1000) return `${Math.round(milliseconds)}ms`;
  if (milliseconds < 120_000) return `${Number((milliseconds / 1000).toFixed(1))}s`;
  if (milliseconds < 7_200_000) return `${Math.round(milliseconds / 60_000)}min`;
  return `${Number((milliseconds / 3_600_000).toFixed(1))}h`;
}

export function formatSize(bytes: number): string {
  const [unit, size] = [...BYTES].findLast(([, unitSize]) => bytes >= unitSize) ?? ['b', 1];
  return `${Number((bytes / size).toFixed(1))}${unit.toUpperCase()}`;
}

function measure(text: string, units: Map<string, number>): number | undefined {
  const match = /^(\d+(?:\.\d+)?) ?([a-z]*)$/.exec(text.trim().toLowerCase());
  const unit = match ? units.get(match[2]) : undefined;
  return match && unit ? Number(match[1]) * unit : undefined;
}
