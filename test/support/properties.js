import fc from 'fast-check';

const RUNS = Number(process.env.PROPERTY_RUNS ?? 200);
const SEED = Number(process.env.PROPERTY_SEED ?? 1);

/** Checks a property from a fixed seed. `most` caps the runs of one that starts a process. */
export const holds = (property, most = Number.POSITIVE_INFINITY) =>
  fc.assert(property, { seed: SEED, numRuns: Math.min(RUNS, most) });

/** Text made of these pieces, and of any other character now and then. */
export const textOf = (...pieces) =>
  fc.string({
    maxLength: 8,
    unit: fc.oneof(
      { weight: 9, arbitrary: fc.constantFrom(...pieces) },
      { weight: 1, arbitrary: fc.string({ unit: 'grapheme', minLength: 1, maxLength: 1 }) },
    ),
  });
