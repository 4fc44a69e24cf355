import type { Run } from '../engine/run.ts';

/** The part of the records read that has also been through the stages, from 0 to 1. */
export function partWorkedOff({ stages }: Run): number {
  const part = stages
    .slice(1)
    .reduce(
      (before, stage, index) => before * (stages[index].out > 0 ? (stage.in - stage.pending) / stages[index].out : 1),
      1,
    );
  return Math.min(part, 1);
}

/** 0 where the size of the input is not known. */
export function fractionDone(run: Run): number {
  return (run.input.fractionRead?.() ?? 0) * partWorkedOff(run);
}
