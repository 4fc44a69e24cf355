import { Bell } from '../core/bell.ts';
import { Ring } from '../core/ring.ts';
import { Claim } from './claim.ts';
/** Moves a checkpoint over the delivered prefix of a source. It keeps only the records that are not delivered. */
export class Ledger<Position> {
  /** For each of those, the checkpoint that holds while it is the oldest. */
  private readonly undelivered = new Ring<Position>();
  private unsettled = 0;
  private readonly bell = new Bell();

  constructor(
    private latest: Position,
    private readonly onMove: () => void,
  ) {}

  get checkpoint(): Position {
    return this.undelivered.first ?? this.latest;
  }

  get allDelivered(): boolean {
    return this.undelivered.size === 0;
  }

  /** A claim on the next record, after which the source stands at `position`. */
  claim(position: Position): Claim {
    const link = this.undelivered.add(this.latest);
    this.latest = position;
    this.unsettled++;
    return new Claim('position', (outcome) => {
      const before = this.checkpoint;
      if (outcome.kind === 'done') this.undelivered.remove(link);
      if (this.checkpoint !== before) this.onMove();
      if (--this.unsettled === 0) this.bell.ring();
    });
  }

  settled(): Promise<void> {
    return this.bell.until(() => this.unsettled === 0);
  }
}
