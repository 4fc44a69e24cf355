import { Bell } from '../core/bell.ts';
import { Cancel } from '../core/cancel.ts';
import { clock } from '../core/clock.ts';
import type { Failure } from '../core/errors.ts';
import { say } from '../core/stderr.ts';
import { countOf, settleBatch } from './batch.ts';
import { Channel } from './channel.ts';
import { DONE, RELEASED } from './claim.ts';
import type { Demand, Ending, Operator, Outlet, Source } from './contracts.ts';
import type { Item, Scope } from './item.ts';
import { failed, Stage } from './stage.ts';
import { Counters, type StageStats } from './stats.ts';

export interface StagePlan {
  stats: StageStats;
  open(outlet: Outlet): Operator;
}

export interface Plan {
  source: Source;
  sourceStats: StageStats;
  stages: StagePlan[];
}

/** What is known about the input. The source fills it in, some of it only once it is reading. */
export interface InputFacts {
  /** Reading uses it up, or never ends: a queue, `--state`, `--follow`. */
  consumes: boolean;
  /** Records that were read but not started may be dropped on a signal, because they are still at the source. */
  rereadable: boolean;
  /** It was empty, and whatever wrote it may have failed. */
  doubtful: boolean;
  /** A step will end it before any that waits for its end. */
  mayEnd?: boolean;
  /** It waits for more when there is none: a queue or a followed file. */
  isEndless?: boolean;
  /** It comes from a terminal. */
  isTyped?: boolean;
  /** How much of it has been read, from 0 to 1. */
  fractionRead?: () => number;
  bytes?: number;
}

/** One execution of a plan, and what its steps share. */
export class Run {
  /** Stop reading, and finish what is in flight. */
  readonly stop = new Cancel();
  /** Give up what is in flight. */
  readonly abort = new Cancel();
  readonly input: InputFacts = { consumes: false, rereadable: true, doubtful: false };
  readonly counters = new Counters();
  readonly stages: StageStats[] = [];
  readonly demand: Demand = { records: 0 };
  readonly demandChanged = new Bell();
  /** Inputs: the variables that every record sees. */
  scope: Scope = {};
  /** Show what would be sent, and neither send, ack nor advance anything. */
  dryRun = false;
  /** Refuse to count a record as delivered only because another program has read it. */
  requireLink = false;
  /** It is one of a series on the same queue, which must outlast it. */
  keepsQueue = false;
  delivered = 0;
  startedAt = 0;
  private lastStage: Stage | undefined;
  private readonly openers: (() => Promise<void> | void)[] = [];
  private readonly closers: ((ending: Ending) => Promise<void> | void)[] = [];

  /** Runs before anything is read. */
  onOpen(open: () => Promise<void> | void): void {
    this.openers.push(open);
  }

  /** Ends the run from its far end, as when the reader of the output has gone. */
  finish(ending: Ending): void {
    this.lastStage?.finish(ending);
  }

  /** Runs once all stages have ended, in the order of these calls, and before the source closes. */
  onClose(close: (ending: Ending) => Promise<void> | void): void {
    this.closers.push(close);
  }

  addDemand({ records, waitsForEnd }: Demand): void {
    this.demand.records += records;
    this.demand.waitsForEnd ??= waitsForEnd;
    this.demandChanged.ring();
  }

  /** Whether the output is all that there was to be. Being stopped is the ordinary end of a queue or a followed log. */
  isWhole({ kind }: Ending): boolean {
    return kind === 'complete' || (kind === 'stopped' && this.input.consumes);
  }

  /** Settles a record that failed for good. False if its source cannot take it back, which ends the run. */
  giveBack({ claim }: Item, failure: Failure): boolean {
    const takesBack = claim.takesBack && !failure.facts.fatal;
    if (takesBack && claim.isSettled) {
      say(`${failure.describe()} (its message was already settled)`);
      this.counters.logged++;
    }
    claim.settle(takesBack ? { kind: 'failed', failure } : RELEASED);
    return takesBack;
  }

  async execute({ source, sourceStats, stages }: Plan): Promise<Ending> {
    this.startedAt = clock();
    const channels = [new Channel(), ...stages.map(() => new Channel())];
    this.stages.push(sourceStats, ...stages.map(({ stats }) => stats));
    const working = stages.map(({ stats, open }, index) => {
      const stage = new Stage(stats, channels[index], channels[index + 1]);
      this.lastStage = stage;
      return stage.operate(open(stage), channels[index]);
    });
    const read = async (outlet: Outlet): Promise<Ending | undefined> => {
      for (const open of this.openers) await open();
      return source.read(outlet);
    };
    working.push(new Stage(sourceStats, undefined, channels[0]).read({ read }, this.stop));
    let ending = await this.settleDelivered(channels[stages.length]);
    await Promise.all(working);
    for (const close of [...this.closers, () => source.close?.()]) {
      try {
        await close(ending);
      } catch (error) {
        if (ending.kind !== 'failed') ending = failed(error);
      }
    }
    return ending;
  }

  private async settleDelivered(last: Channel): Promise<Ending> {
    for (;;) {
      const message = await last.take();
      if (message.kind === 'end') return message.ending;
      if (message.kind === 'lines' || message.kind === 'items') {
        this.delivered += countOf(message);
        settleBatch(message, DONE);
      }
    }
  }
}
