import type { Failure } from '../core/errors.ts';

export type Outcome = { kind: 'done' } | { kind: 'released' } | { kind: 'failed'; failure: Failure };

export const DONE: Outcome = { kind: 'done' };
export const RELEASED: Outcome = { kind: 'released' };
const SEVERITY = { done: 0, released: 1, failed: 2 };

/**
 * What a source needs to know about a record:
 * - `none`: nothing.
 * - `position`: that it was delivered, so that a checkpoint can pass it. A failure ends the run.
 * - `message`: that it was delivered. It takes a failed record back, and the run goes on.
 * - `written`: only that this command is through with it. A failure does not end the run.
 */
export type Terms = 'none' | 'position' | 'message' | 'written';

/** A source's hold on a record. The source hears once, when every share has settled; the worst outcome wins. */
export class Claim {
  /** The record failed in a batch before, and must get a batch to itself. */
  alone = false;
  private shares = 1;
  private worst = DONE;

  constructor(
    readonly terms: Terms,
    private report: ((outcome: Outcome) => void) | undefined,
    protected readonly members?: Claim[],
  ) {}

  /** One claim for several, as on a batch or an aggregate. `retryAlone` lets each member try again by itself. */
  static of(claims: Claim[], retryAlone = false): Claim {
    const members = claims.filter((claim) => claim !== NO_CLAIM);
    if (members.length <= 1) return members[0] ?? NO_CLAIM;
    return new Claim(members[0].terms, (outcome) => settleAll(members, outcome, retryAlone), members);
  }

  get takesBack(): boolean {
    return this.terms === 'message' || this.terms === 'written';
  }

  get needsReceipt(): boolean {
    return this.terms === 'message' || this.terms === 'position';
  }

  get isSettled(): boolean {
    return this.members?.every((claim) => claim.isSettled) ?? !this.report;
  }

  share(): Claim {
    this.shares++;
    return this;
  }

  settle(outcome: Outcome): void {
    if (!this.report) return;
    if (SEVERITY[outcome.kind] > SEVERITY[this.worst.kind]) this.worst = outcome;
    if (--this.shares === 0) this.conclude(this.worst);
  }

  /** Settles now, whatever its other shares do later. */
  force(outcome: Outcome): void {
    for (const claim of this.members ?? []) claim.force(outcome);
    this.conclude(outcome);
  }

  private conclude(outcome: Outcome): void {
    const { report } = this;
    this.report = undefined;
    report?.(outcome);
  }
}

export const NO_CLAIM: Claim = new Claim('none', undefined);

/** Stands for some claims that someone else holds, as a part of a batch does. It has no share of its own. */
export function borrowed(claims: Claim[]): Claim {
  const members = claims.filter((claim) => claim !== NO_CLAIM);
  return members.length <= 1 ? (members[0] ?? NO_CLAIM) : new Borrowed(members[0].terms, undefined, members);
}

class Borrowed extends Claim {
  override share(): Claim {
    for (const claim of this.members ?? []) claim.share();
    return this;
  }

  override settle(outcome: Outcome): void {
    settleAll(this.members ?? [], outcome, true);
  }
}

function settleAll(claims: Claim[], outcome: Outcome, retryAlone: boolean): void {
  const together = retryAlone && outcome.kind === 'failed' && outcome.failure.with({ together: true });
  for (const claim of claims) claim.settle(together ? { kind: 'failed', failure: together } : outcome);
}
