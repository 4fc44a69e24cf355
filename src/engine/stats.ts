import { Stopwatch } from './stopwatch.ts';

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
