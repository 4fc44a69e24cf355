import { fstatSync } from 'node:fs';
import { isatty } from 'node:tty';
import { writeForecast } from '../connectors/stdio/forecast.ts';
import type { Run } from '../engine/run.ts';
import { fractionDone } from '../observe/completion.ts';

/** Quick commands end before a progress line would be worth loading. */
const PROGRESS_AFTER = 300;

/** Only the last command of a pipe shows it, so that a pipe has one line. Returns the function that ends it. */
export function startProgress(run: Run, showsCalls: boolean): (() => Promise<void>) | undefined {
  if (!isatty(2) || process.env.TERM === 'dumb') return undefined;
  if (fstatSync(1).isFIFO()) return startForecasts(run);
  let shown: Promise<() => void> | undefined;
  const timer = setTimeout(() => {
    // Someone who types records would have the line drawn over their text.
    if (!run.input.isTyped)
      shown = import('../observe/progress.ts').then(({ showProgress }) => showProgress(run, showsCalls));
  }, PROGRESS_AFTER);
  return async () => {
    clearTimeout(timer);
    (await shown)?.();
  };
}

function startForecasts(run: Run): () => Promise<void> {
  const forecast = (done: number): void => {
    if (done > 0) writeForecast((run.stages.at(-1)?.in ?? 0) / done);
  };
  const timer = setInterval(() => forecast(fractionDone(run)), PROGRESS_AFTER);
  return async () => {
    clearInterval(timer);
    forecast(1);
  };
}
