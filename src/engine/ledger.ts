import { Bell } from '../core/bell.ts';
import { Claim } from './claim.ts';

/** One undelivered record. `before` is the checkpoint that holds while it is the oldest. */
interface Entry<Position> {
  before: Position;
  previous?: Entry<Position>;
  next?: Entry<Position>;
}

/** Moves a checkpoint over the delivered prefix of a source. It keeps only the records that are not delivered. */
export class Ledger<Position> {
  private oldest: Entry<Position> | undefined;
  private newest: Entry<Position> | undefined;
  private unsettled = 0;
  private readonly bell = new Bell();

  constructor(
    private latest: Position,
    private readonly onMove: () => void,
  ) {}

  get checkpoint(): Position {
    return this.oldest ? this.oldest.before : this.latest;
  }

  get allDelivered(): boolean {
    return !this.oldest;
  }

  /** A claim on the next record, after which the source stands at `position`. */
  claim(position: Position): Claim {
    const entry: Entry<Position> = { before: this.latest, previous: this.newest, next: undefined };
    if (this.newest) this.newest.next = entry;
    this.oldest ??= entry;
    this.newest = entry;
    this.latest = position;
    this.unsettled++;
    return new Claim('position', (outcome) => {
      if (outcome.kind === 'done') this.remove(entry);
      if (--this.unsettled === 0) this.bell.ring();
    });
  }

  settled(): Promise<void> {
    return this.bell.until(() => this.unsettled === 0);
  }

  private remove({ previous, next }: Entry<Position>): void {
    if (next) next.previous = previous;
    else this.newest = previous;
    if (previous) {
      previous.next = next;
    } else {
      this.oldest = next;
      this.onMove();
    }
  }
}
