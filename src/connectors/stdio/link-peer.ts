import type { Socket } from 'node:net';
import { Cancel } from '../../core/cancel.ts';
import { Failure } from '../../core/errors.ts';
import { Claim, NO_CLAIM, type Outcome, RELEASED, type Terms } from '../../engine/claim.ts';
import type { Ending } from '../../engine/contracts.ts';
import { Item, type Origin } from '../../engine/item.ts';
import type { Run } from '../../engine/run.ts';
import { Back, Forward, failureToText, LINK_VERSION, readLines } from './link-protocol.ts';

export interface PeerEvents {
  records(items: Item[]): Promise<void>;
  flush(): Promise<void>;
  /** It has said hello or ended. */
  change(): void;
}

/** One linked writer, as its reader sees it. */
export class LinkPeer {
  pid: number | undefined;
  ending: Ending['kind'] | undefined;
  failure: Failure | undefined;
  private received = 0;
  private lines = 0;
  private receipts = { done: '', released: '', failed: '' };
  private isSendingSoon = false;
  private readonly leaving = new Cancel();
  private readonly closed: Promise<void>;
  private readonly origin: Origin = { name: 'stdin', meta: { file: '-' } };

  constructor(
    private readonly socket: Socket,
    private readonly run: Run,
    private readonly events: PeerEvents,
  ) {
    const receive = async (lines: string[]): Promise<void> => {
      if (!this.leaving.reason) await this.leaving.race(this.receive(lines)).catch(() => {});
    };
    this.closed = readLines(socket, receive).then(() => {
      this.ending ??= 'failed';
      events.change();
    });
  }

  get isGone(): boolean {
    return this.socket.destroyed;
  }

  sendDemand(): void {
    const { demand, input, dryRun } = this.run;
    this.send(Back.Demand, JSON.stringify({ ...demand, mayEnd: input.mayEnd, dryRun }));
  }

  askToStop(): void {
    this.send(Back.Stop, String(this.run.stop.reason?.facts.status ?? ''));
  }

  private send(letter: Back, payload = ''): void {
    if (this.socket.writable) this.socket.write(`${letter}${payload}\n`);
  }

  /** Waits for the writer to hang up: a write to a closed socket would cost it the receipts that it had not read yet. */
  async leave(): Promise<void> {
    this.leaving.cancel();
    this.sendReceipts();
    this.send(Back.Bye);
    await new Promise<void>((resolve) => (this.socket.writable ? this.socket.end(resolve) : resolve()));
    await this.run.abort.race(this.closed).catch(() => {});
  }

  private async receive(lines: string[]): Promise<void> {
    let items: Item[] = [];
    for (const line of lines) {
      const payload = line.slice(1);
      if (line[0] === Forward.Hello) {
        this.greet(JSON.parse(payload));
      } else if (line[0] === Forward.Flush || line[0] === Forward.End) {
        await this.events.records(items);
        items = [];
        await this.events.flush();
        if (line[0] === Forward.End) {
          this.ending = payload as Ending['kind'];
          this.send(Back.Ended);
        }
        this.events.change();
      } else if (!this.failure) {
        const claim =
          line[0] === Forward.Plain ? NO_CLAIM : this.claim(line[0] === Forward.Position ? 'position' : 'message');
        if (line[0] === Forward.Alone) claim.alone = true;
        items.push(new Item(payload, this.origin, ++this.lines, this.run.scope, claim));
      }
    }
    await this.events.records(items);
  }

  private greet({ version, pid }: { version: number; pid: number }): void {
    this.pid = pid;
    if (version !== LINK_VERSION)
      this.failure = new Failure('link', 'the commands in this pipe are of different releases. Use one.');
    this.sendDemand();
    this.events.change();
  }

  private claim(terms: Terms): Claim {
    const number = this.received++;
    return new Claim(terms, (outcome) => this.noteReceipt(number, this.run.dryRun ? RELEASED : outcome));
  }

  private noteReceipt(number: number, outcome: Outcome): void {
    if (outcome.kind === 'failed') {
      if (!outcome.failure.facts.outage && !outcome.failure.facts.together) this.run.counters.returned++;
      this.receipts.failed += `${Back.Failed}${failureToText(number, outcome.failure)}\n`;
    } else {
      this.receipts[outcome.kind] += ` ${number}`;
    }
    if (!this.isSendingSoon) setImmediate(() => this.sendReceipts());
    this.isSendingSoon = true;
  }

  private sendReceipts(): void {
    const { done, released, failed } = this.receipts;
    this.receipts = { done: '', released: '', failed: '' };
    this.isSendingSoon = false;
    const text =
      (done && `${Back.Done}${done.slice(1)}\n`) + (released && `${Back.Released}${released.slice(1)}\n`) + failed;
    if (text && this.socket.writable) this.socket.write(text);
  }
}
