import { isatty } from 'node:tty';
import { CANCELLED, type Cancel } from '../core/cancel.ts';
import { clock } from '../core/clock.ts';
import type { Values } from '../core/options.ts';
import { say } from '../core/stderr.ts';
import { formatDuration } from '../core/units.ts';
import { after } from '../core/wait.ts';
import type { stopOptions } from './shared-options.ts';

const STATUS_OF_SIGNAL = { SIGHUP: 129, SIGINT: 130, SIGTERM: 143 };
const DEADLINE_STATUS = 124;
/** After an abort, only acks and state files are left to write. */
const TIME_TO_SETTLE = 3000;

/** Turns signals and the deadline into the two cancellations. `status` is set once either has come. */
export function watchForStop(
  { deadline, grace }: Values<typeof stopOptions>,
  stop: Cancel,
  abort: Cancel,
): { status?: number } {
  const state: { status?: number } = {};
  let isSignalled = false;
  // The next command of a pipe can pass its signal on through the link.
  stop.on(({ facts }) => (state.status ??= facts.status));
  const stopWith = (status: number): void => {
    state.status ??= status;
    stop.cancel(CANCELLED.with({ status }));
  };
  const giveUp = (status: number): void => {
    stopWith(status);
    abort.cancel();
    after(TIME_TO_SETTLE, () => process.exit(state.status));
  };
  for (const [signal, status] of Object.entries(STATUS_OF_SIGNAL)) {
    process.on(signal, () => {
      if (isSignalled) process.exit(status);
      isSignalled = true;
      stopWith(status);
      after(grace, () => giveUp(status));
      if (isatty(2)) after(1000, () => say('finishing what is in flight. Press Ctrl-C again to end at once.'));
    });
  }
  // How `pipeline job stop` ends a job without waiting for its calls.
  process.on('SIGUSR2', () => giveUp(STATUS_OF_SIGNAL.SIGTERM));
  if (deadline !== undefined) {
    after(deadline - clock(), () => {
      if (state.status === undefined) say(`the deadline of ${formatDuration(deadline)} has passed.`);
      giveUp(DEADLINE_STATUS);
    });
  }
  return state;
}
