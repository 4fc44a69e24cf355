import { clock } from '../core/clock.ts';
import { terminal } from '../core/stderr.ts';
import { counted, grouped } from '../core/text.ts';
import { formatDuration } from '../core/units.ts';
import type { Run } from '../engine/run.ts';
import { fractionDone, partWorkedOff } from './completion.ts';

const REDRAW_EVERY = 200;

/** Shows one live line on the terminal. Returns the function that removes it. */
export async function showProgress(run: Run, isJob: boolean): Promise<() => void> {
  // It is an ES module, whose default export a static import would lose in the CommonJS bundle.
  const { default: ora } = await import('ora');
  // Never started: ora's own timer would hide the cursor and take over the signals.
  const spinner = ora({
    stream: process.stderr,
    isEnabled: true,
    discardStdin: false,
    hideCursor: false,
    color: process.env.NO_COLOR ? false : 'cyan',
  });
  let lastOutput = 0;
  terminal.clear = () => {
    lastOutput = clock();
    spinner.clear();
  };
  const timer = setInterval(() => {
    // Output that is still coming is progress enough, and must not be drawn over.
    if (clock() - lastOutput < REDRAW_EVERY * 2) return;
    spinner.text = isJob ? jobLine(run) : streamLine(run);
    spinner.render();
  }, REDRAW_EVERY);
  return () => {
    clearInterval(timer);
    spinner.clear();
    terminal.clear = undefined;
  };
}

function jobLine({ counters, startedAt }: Run): string {
  return `${counted(counters.calls, 'call')}, ${formatDuration(clock() - startedAt)}`;
}

function streamLine(run: Run): string {
  const { stages, delivered, counters, startedAt } = run;
  const elapsed = clock() - startedAt;
  const done = fractionDone(run);
  const read = Math.round(stages[0].out * partWorkedOff(run));
  const failed = stages.reduce((sum, stage) => sum + stage.failed, 0);
  const parts = [
    counted(read, 'record'),
    `${read >= (elapsed / 1000) * 10 ? grouped((read / elapsed) * 1000) : ((read / elapsed) * 1000).toFixed(1)}/s`,
    Math.abs(delivered - read) > read / 10 && `${grouped(delivered)} delivered`,
    counters.retries > 0 && `${grouped(counters.retries)} retried`,
    failed > 0 && `${grouped(failed)} failed`,
    done > 0 &&
      done < 1 &&
      `${Math.floor(done * 100)}%, ETA ${formatDuration(Math.max((elapsed * (1 - done)) / done, 1000))}`,
  ];
  return parts.filter(Boolean).join(', ');
}
