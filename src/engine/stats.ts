/** Milliseconds since some fixed moment. `performance` would add to every command's start-up. */
export function clock(): number {
  return process.uptime() * 1000;
}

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

export class StageStats {
  in = 0;
  out = 0;
  failed = 0;
  /** Records taken in whose work has not ended. */
  pending = 0;
  readonly busy = new Stopwatch();
  readonly throttled = new Stopwatch();
  readonly backingOff = new Stopwatch();

  constructor(
    readonly name: string,
    /** What would help if this stage were the slowest. */
    public remedy?: string,
  ) {}
}

/** Totals over all stages of a run. */
export class Counters {
  calls = 0;
  retries = 0;
  timeouts = 0;
  fallbacks = 0;
  cacheHits = 0;
  cacheMisses = 0;
  staleHits = 0;
  breakerRejections = 0;
  /** Calls that wait for a slot or for the throttle. */
  queued = 0;
  skipped = 0;
  logged = 0;
  wrapped = 0;
  deadLettered = 0;
  /** Failed records that went back to their queue. */
  returned = 0;
}
