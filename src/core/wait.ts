import type { Cancel } from './cancel.ts';

/** Node fires a longer timer at once. */
const LONGEST_TIMER = 2 ** 31 - 1;

export function after(milliseconds: number, action: () => void): NodeJS.Timeout {
  return setTimeout(action, Math.min(milliseconds, LONGEST_TIMER));
}

/** Waits, and ends early without an error when cancelled. */
export function rest(milliseconds: number, cancel?: Cancel): Promise<void> {
  return new Promise((resolve) => {
    const timer = after(milliseconds, () => {
      forget?.();
      resolve();
    });
    const forget = cancel?.on(() => {
      clearTimeout(timer);
      resolve();
    });
  });
}

/** Waits, and throws when cancelled. */
export async function pause(milliseconds: number, cancel: Cancel): Promise<void> {
  await rest(milliseconds, cancel);
  cancel.throwIfCancelled();
}

/** Lets signals, timers and sockets have their turn during a long stretch of work. */
export function nextTurn(): Promise<void> {
  return new Promise((resolve) => setImmediate(resolve));
}

/** The wait before try `count` (from 0) at something that is down. */
export function outageDelay(count: number): number {
  return Math.min(100 * 2 ** count, 5000);
}

/** Blocks the whole thread, for code that cannot await. */
export function block(milliseconds: number): void {
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, milliseconds);
}
