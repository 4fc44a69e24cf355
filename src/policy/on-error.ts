import { Failure } from '../core/errors.ts';
import { redact } from '../core/secrets.ts';
import { say } from '../core/stderr.ts';
import { counted } from '../core/text.ts';
import type { Item } from '../engine/item.ts';
import type { Counters } from '../engine/stats.ts';
import { objectOf } from '../json/text.ts';
import type { Json } from '../json/values.ts';
import type { PolicyOptions } from './options.ts';

const DEAD_LETTER_VERSION = 1;

/** What becomes of a record on which a step failed for good. */
export class OnError {
  readonly mode: PolicyOptions['onError'];

  constructor(
    private readonly options: Pick<PolicyOptions, 'onError' | 'maxErrors'>,
    private readonly step: string,
    private readonly counters: Counters,
    /** Steps under one `max-errors` share it. */
    private readonly tally: { errors: number },
    private readonly sendDeadLetter: ((letter: Json) => Promise<void>) | undefined,
  ) {
    this.mode = options.onError;
  }

  /** A failure here does not end the run. */
  get absorbs(): boolean {
    return this.mode !== 'propagate' || this.sendDeadLetter !== undefined;
  }

  /** Counts, reports and dead-letters the failure, or throws it. `isRaw` marks a line that is not JSON. */
  async absorb(item: Item, cause: Failure, isRaw = false): Promise<void> {
    const { mode, counters } = this;
    const failure = cause.at(isRaw ? undefined : this.step, item.place);
    // An outage is not the record's fault, so a queue keeps it until the target is back.
    const waitsInQueue = mode === 'propagate' && failure.facts.outage && item.claim.terms === 'message';
    if (failure.facts.fatal || !this.absorbs || waitsInQueue) throw failure;
    const { maxErrors = Number.POSITIVE_INFINITY } = this.options;
    if (++this.tally.errors > maxErrors) {
      const message = `${failure.message} (stopping: more than the ${counted(maxErrors, 'failure')} that max-errors allows)`;
      throw new Failure(failure.code, message, { ...failure.facts, fatal: true });
    }
    if (mode === 'log') say(failure.describe());
    if (this.sendDeadLetter) {
      await this.sendDeadLetter(this.letter(item, failure, isRaw));
      counters.deadLettered++;
    } else if (mode !== 'propagate') {
      counters[({ skip: 'skipped', log: 'logged', wrap: 'wrapped' } as const)[mode]]++;
    }
  }

  private letter(item: Item, failure: Failure, isRaw: boolean): Json {
    return objectOf([
      isRaw ? ['raw', JSON.stringify(item.text)] : ['record', item.text],
      ['error', JSON.stringify(failure)],
      ['step', JSON.stringify(redact(failure.facts.step ?? this.step))],
      ['attempts', String(failure.facts.attempts ?? 1)],
      ['time', JSON.stringify(new Date())],
      ['place', item.place && JSON.stringify(redact(item.place))],
      ['version', String(DEAD_LETTER_VERSION)],
    ]);
  }
}
