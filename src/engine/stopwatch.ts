import { clock } from '../core/clock.ts';
/** Adds up the time during which at least one thing is going on, and nothing holds it up. */
export class Stopwatch {
  running = 0;
  onStart: (() => void) | undefined;
  private holds = 0;
  private since: number | undefined;
  private past = 0;

  start(): void {
    if (++this.running === 1) this.update();
    this.onStart?.();
  }

  stop(): void {
    if (--this.running === 0) this.update();
  }

  hold(): void {
    if (++this.holds === 1 && this.running > 0) this.update();
  }

  release(): void {
    if (--this.holds === 0 && this.running > 0) this.update();
  }

  get elapsed(): number {
    return this.since === undefined ? this.past : this.past + clock() - this.since;
  }

  private update(): void {
    this.past = this.elapsed;
    this.since = this.running > 0 && this.holds === 0 ? clock() : undefined;
  }
}
