import fc from 'fast-check';
import { expect, test } from 'vitest';
import { sandbox } from '../support/shell.js';

// Each run starts four processes, so it gets a small share of the count.
const numRuns = Math.min(Math.ceil(Number(process.env.PROPERTY_RUNS ?? 200) / 25), 400);

/** Text that looks like the link's own lines, and lines longer than a pipe or a socket holds. */
const text = fc.oneof(
  fc.string({ unit: 'binary' }),
  fc.constantFrom('\nEcomplete\n', '\nD0 1 2\n', 'B', '\r', '\u2028', ''),
  fc.integer({ min: 20_000, max: 100_000 }).map((length) => '語'.repeat(length)),
);
const record = fc.record({ parts: fc.array(text, { maxLength: 3 }) });

test('two runs through linked pipes give every record, and repeat only a split one', {
  timeout: 60_000 + numRuns * 10_000,
}, async () => {
  const property = fc.asyncProperty(
    fc.array(record, { maxLength: 25, size: 'max' }),
    fc.integer({ min: 1, max: 30 }),
    fc.constantFrom('', 'sleep 0.3;'),
    async (records, limit, delay) => {
      const box = sandbox();
      box.write('in.ndjson', records);
      const explode = `process --explode 'parts.map((part) => ({part}))'`;
      const first = await box.sh(`pull in.ndjson --state s | (${delay} ${explode}) | process --limit ${limit}`);
      const second = await box.sh('pull in.ndjson --state s');
      expect(first.stderr + second.stderr).toBe('');
      const parts = records.flatMap((each) => each.parts);
      expect(first.records.map(({ part }) => part)).toEqual(parts.slice(0, limit));

      const passed = records.length - second.records.length;
      expect(second.records).toEqual(records.slice(passed));
      const partsBefore = (count) => records.slice(0, count).flatMap((each) => each.parts).length;
      const wholeCounts = records.map((_, index) => partsBefore(index + 1)).filter((count) => count <= limit);
      expect(partsBefore(passed)).toBe(wholeCounts.at(-1) ?? 0);
    },
  );
  await fc.assert(property, { numRuns, seed: Number(process.env.SEED ?? 5), endOnFailure: true });
});
