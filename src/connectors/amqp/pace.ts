import { clock } from '../../core/clock.ts';
import type { Demand } from '../../engine/contracts.ts';
import { MOST_PREFETCH } from './consumer.ts';

/** Beyond what the steps need, prefetch this much work. */
const WORK_AHEAD = 250;
const MOST_AHEAD = 4000;
const MOST_BYTES_AHEAD = 64 * 2 ** 20;
const MEASURE_FOR = 1000;
const FIRST_GUESS = 16;

/** Sizes the prefetch by the pace of the work, so that a slow consumer hoards nothing and a fast one never waits. */
export class Pace {
  private ahead = 1;
  private settled = 0;
  private since = clock();
  private largest = 1;
  /** For steps that cannot say how many records they need, such as a batch by size or a window. */
  private guess = FIRST_GUESS;
  private settledWhenStarved = -1;

  noteSize(bytes: number): void {
    this.largest = Math.max(bytes, this.largest * 0.999);
  }

  noteSettled(): void {
    this.settled++;
  }

  /** The steps have taken all that the prefetch allows. If that happens twice with nothing settled, they need more. */
  noteStarved(held: number): void {
    if (this.settled === this.settledWhenStarved && held >= this.guess) this.guess *= 2;
    this.settledWhenStarved = this.settled;
  }

  prefetch({ records, waitsForEnd }: Demand): number {
    const elapsed = clock() - this.since;
    // A quick run of messages is reason enough to grow. Shrinking takes a whole measurement.
    if (elapsed > MEASURE_FOR || this.settled >= this.ahead * 2 + 8) {
      const wanted = Math.ceil((this.settled * WORK_AHEAD) / Math.max(elapsed, 1));
      if (wanted > this.ahead * 2 || wanted < this.ahead / 4)
        this.ahead = Math.max(Math.min(wanted, this.ahead * 64, MOST_AHEAD), 1);
      this.settled = 0;
      this.since = clock();
    }
    while (this.ahead > 1 && this.ahead * this.largest > MOST_BYTES_AHEAD) this.ahead >>= 1;
    const needed = records > 2 * MOST_PREFETCH ? this.guess : records;
    return waitsForEnd ? MOST_PREFETCH : Math.min(needed + this.ahead, MOST_PREFETCH);
  }
}
