import { existsSync } from 'node:fs';
import { connect, type Socket } from 'node:net';
import { Bell } from '../../core/bell.ts';
import { CANCELLED } from '../../core/cancel.ts';
import { Failure } from '../../core/errors.ts';
import { rest } from '../../core/wait.ts';
import { type Claim, DONE, type Outcome, RELEASED } from '../../engine/claim.ts';
import { CUT, type Demand, type Ending } from '../../engine/contracts.ts';
import type { Item } from '../../engine/item.ts';
import type { Run } from '../../engine/run.ts';
import { failed } from '../../engine/stage.ts';
import { Back, Forward, failureFromText, LINK_VERSION, readLines } from './link-protocol.ts';
import { socketPath } from './pipe-folder.ts';

/** After an abort, receipts that are nearly here still save their records from being repeated. */
const LAST_RECEIPTS_WAIT = 1000;

function letterOf({ terms, alone }: Claim): Forward {
  if (terms === 'message') return alone ? Forward.Alone : Forward.Message;
  return terms === 'position' ? Forward.Position : Forward.Plain;
}

/** The writing end of a link. Records go through it instead of the pipe, and their receipts come back. */
export class LinkWriter {
  private readonly waiting = new Map<number, Claim>();
  private sent = 0;
  private demandSoFar = 0;
  private saidBye = false;
  private heardEnd = false;
  private gone: Ending | undefined;
  private readonly bell = new Bell();

  /** Nothing if nobody listens. */
  static async connect(prefix: string, run: Run, needsReceipts: boolean): Promise<LinkWriter | undefined> {
    if (!existsSync(socketPath(prefix))) return undefined;
    return new Promise((resolve) => {
      const socket = connect(socketPath(prefix), () => resolve(new LinkWriter(socket, run, needsReceipts)));
      socket.on('error', () => resolve(undefined));
    });
  }

  private constructor(
    private readonly socket: Socket,
    private readonly run: Run,
    private readonly needsReceipts: boolean,
  ) {
    void readLines(socket, (lines) => lines.forEach((line) => void this.receive(line))).then(() => this.lose());
  }

  /** The reader leaves the pipe alone until it hears this. */
  greet(): void {
    this.send(Forward.Hello, JSON.stringify({ version: LINK_VERSION, pid: process.pid }));
  }

  async write(items: Item[]): Promise<void> {
    let text = '';
    for (const item of items) {
      const { claim } = item;
      if (claim.needsReceipt) this.waiting.set(this.sent++, claim.share());
      text += `${letterOf(claim)}${item.text}\n`;
    }
    if (this.gone) return this.releaseAll();
    await this.run.abort.race(new Promise((resolve) => this.socket.write(text, resolve)));
  }

  flush(): void {
    this.send(Forward.Flush, '');
  }

  /** Says that nothing more comes, since the pipe cannot close while we wait, and waits for the last receipts. */
  async close(ending: Ending): Promise<void> {
    this.send(Forward.End, ending.kind);
    const settled = this.bell.until(() => this.gone || (this.heardEnd && this.waiting.size === 0));
    await this.run.abort.race(settled).catch(() => Promise.race([settled, rest(LAST_RECEIPTS_WAIT)]));
    this.releaseAll();
    if (this.gone?.kind === 'failed') throw this.gone.failure;
  }

  private send(letter: Forward, payload: string): void {
    if (!this.gone) this.socket.write(`${letter}${payload}\n`);
  }

  private receive(line: string): void {
    const payload = line.slice(1);
    if (line[0] === Back.Done || line[0] === Back.Released) {
      for (const number of payload.split(' ')) this.settle(Number(number), line[0] === Back.Done ? DONE : RELEASED);
    } else if (line[0] === Back.Failed) {
      const [number, failure] = failureFromText(payload);
      this.settle(number, { kind: 'failed', failure });
    } else if (line[0] === Back.Demand) {
      this.takeDemand(JSON.parse(payload));
    } else if (line[0] === Back.Stop) {
      this.run.stop.cancel(CANCELLED.with({ status: Number(payload) || undefined }));
    } else if (line[0] === Back.Ended) {
      this.heardEnd = true;
      this.bell.ring();
    } else if (line[0] === Back.Bye) {
      this.saidBye = true;
    }
  }

  private takeDemand({ records, waitsForEnd, mayEnd, dryRun }: Demand & { mayEnd?: boolean; dryRun: boolean }): void {
    const { run } = this;
    run.dryRun ||= dryRun;
    // Records without receipts hold nothing at the source, whatever the reader does with them.
    if (!this.needsReceipts) return;
    if (mayEnd && !run.demand.waitsForEnd) run.input.mayEnd = true;
    run.addDemand({ records: records - this.demandSoFar, waitsForEnd });
    this.demandSoFar = records;
  }

  private settle(number: number, outcome: Outcome): void {
    this.waiting.get(number)?.settle(outcome);
    this.waiting.delete(number);
    if (this.waiting.size === 0) this.bell.ring();
  }

  private lose(): void {
    const message = 'the next command in the pipe died. The records that it had not delivered stay at the source.';
    this.gone = this.saidBye ? CUT : failed(new Failure('link', message));
    this.releaseAll();
    this.bell.ring();
    this.run.finish(this.gone);
  }

  private releaseAll(): void {
    for (const number of this.waiting.keys()) this.settle(number, RELEASED);
  }
}
