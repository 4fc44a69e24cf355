import { writeSync } from 'node:fs';
import { codeOf } from './errors.ts';
import { redact } from './secrets.ts';
import { printable } from './text.ts';
import { block } from './wait.ts';

/** The progress line sets `clear`, so that other output never lands in the middle of it. */
export const terminal: { clear?: () => void } = {};

/** Tells the user something, on one line of stderr. */
export function say(message: string): void {
  writeStderr(`pipeline: ${printable(redact(message))}\n`);
}

export function warn(message: string): void {
  say(`warning: ${message}`);
}

export function writeStderr(text: string | Uint8Array): void {
  terminal.clear?.();
  writeNow(2, text);
}

/** Writes before returning, so that an exit cannot cut it short. A closed reader is no error. */
export function writeNow(descriptor: number, text: string | Uint8Array): void {
  const bytes = typeof text === 'string' ? Buffer.from(text) : text;
  for (let written = 0; written < bytes.length; ) {
    try {
      written += writeSync(descriptor, bytes, written);
    } catch (error) {
      if (codeOf(error) !== 'EAGAIN') return;
      block(5);
    }
  }
}
