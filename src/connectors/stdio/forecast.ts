/** How many records a command expects to write in all, left beside its pipe so that the last command can show an ETA. */

import { readFileSync, writeFileSync } from 'node:fs';
import { quietly } from '../../core/errors.ts';
import { folderIsPrivate, pipePrefix } from './pipe-folder.ts';

export function forecastPath(prefix: string): string {
  return `${prefix}forecast`;
}

export function writeForecast(records: number): void {
  const prefix = pipePrefix(1);
  if (prefix && folderIsPrivate()) quietly(() => writeFileSync(forecastPath(prefix), String(Math.round(records))));
}

/** Infinity where nobody knows. */
export function readForecast(prefix: string): number {
  return quietly(() => Number(readFileSync(forecastPath(prefix), 'latin1'))) || Number.POSITIVE_INFINITY;
}
