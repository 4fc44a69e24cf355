import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Failure } from '../../src/core/errors.ts';
import { Claim, DONE, RELEASED } from '../../src/engine/claim.ts';
import { Ledger } from '../../src/engine/ledger.ts';

const FAILED = { kind: 'failed', failure: new Failure('test', 'no') };

function watched() {
  const heard = [];
  return { heard, claim: new Claim('message', (outcome) => heard.push(outcome)) };
}

test.each([
  [[DONE, DONE], DONE],
  [[DONE, RELEASED, DONE], RELEASED],
  [[FAILED, RELEASED, DONE], FAILED],
])('a source hears the worst outcome, once the last share has settled (%#)', (outcomes, worst) => {
  const { heard, claim } = watched();
  for (const _ of outcomes.slice(1)) claim.share();
  for (const outcome of outcomes) {
    expect(heard).toEqual([]);
    claim.settle(outcome);
  }
  expect(heard).toEqual([worst]);
});

test('forcing a batch settles its members once', () => {
  const members = [watched(), watched()];
  const batch = Claim.of(members.map(({ claim }) => claim));
  batch.force(DONE);
  batch.settle(FAILED);
  expect(members.map(({ heard }) => heard)).toEqual([[DONE], [DONE]]);
});

test('a checkpoint covers exactly the delivered prefix, in any order of settling', () => {
  const fates = fc.array(fc.record({ turn: fc.nat(), outcome: fc.constantFrom(DONE, DONE, DONE, RELEASED) }));
  fc.assert(
    fc.property(fates, (records) => {
      const ledger = new Ledger(0, () => {});
      const claimed = records.map((fate, index) => ({ ...fate, claim: ledger.claim(index + 1), isDelivered: false }));
      for (const entry of claimed.toSorted((a, b) => a.turn - b.turn)) {
        entry.claim.settle(entry.outcome);
        entry.isDelivered = entry.outcome === DONE;
        expect(ledger.checkpoint).toBe([...claimed, {}].findIndex(({ isDelivered }) => !isDelivered));
      }
    }),
    { seed: 1 },
  );
});
