/** The lines that two neighbouring commands exchange on their link. Each is one letter and a payload. */
import type { Socket } from 'node:net';
import split2 from 'split2';
import { Failure } from '../../core/errors.ts';

export const LINK_VERSION = 1;

/** From the writer. Records are numbered from 0 in the order in which they are sent. */
export const enum Forward {
  Hello = 'H',
  Message = 'M',
  /** A message that must get a batch to itself. */
  Alone = 'A',
  Position = 'P',
  /** A record that needs no receipt, and has no number. */
  Plain = 'N',
  Flush = 'F',
  End = 'E',
}

/** From the reader. */
export const enum Back {
  Demand = 'W',
  Done = 'D',
  Released = 'R',
  Failed = 'X',
  /** With the exit status of its signal, since one Ctrl-C reaches the commands of a pipe in any order. */
  Stop = 'S',
  /** It has read up to the writer's `End`. */
  Ended = 'E',
  /** It is leaving on purpose, and whatever has no receipt is released. */
  Bye = 'B',
}

export function failureToText(number: number, { code, message, facts }: Failure): string {
  return JSON.stringify({ number, code, message, facts });
}

export function failureFromText(text: string): [number: number, failure: Failure] {
  const { number, code, message, facts } = JSON.parse(text);
  return [number, new Failure(code, message, facts)];
}

/** Gives `handle` the lines that have arrived, and reads on once it is done. Resolves when the socket has closed. */
export async function readLines(socket: Socket, handle: (lines: string[]) => Promise<void> | void): Promise<void> {
  let lines: string[] = [];
  // The splitter is never ended, so half a line from a killed peer is not taken for a whole one.
  const splitter = split2('\n', (line) => void lines.push(line));
  socket.on('error', () => {});
  const chunks = socket[Symbol.asyncIterator]();
  for (;;) {
    const next = await chunks.next().catch(() => undefined);
    if (!next || next.done) return;
    splitter.write(next.value);
    const arrived = lines;
    lines = [];
    await handle(arrived);
  }
}
