import { Failure } from '../../core/errors.ts';
import { after, nextTurn, rest } from '../../core/wait.ts';
import { type Claim, DONE, RELEASED } from '../../engine/claim.ts';
import type { Ending } from '../../engine/contracts.ts';
import type { Item } from '../../engine/item.ts';
import type { Run } from '../../engine/run.ts';
import { failed } from '../../engine/stage.ts';
import { LinkWriter } from './link-writer.ts';
import { updateNote } from './notes.ts';
import { FOLDER, folderIsPrivate, pipePrefix } from './pipe-folder.ts';
import { stdout } from './stdout.ts';

/** A live source's checkpoint moves this often, if the reader has kept up. */
const CHECKPOINT_EVERY = 1000;
/** A quick reader has the record within a few turns, and a timer would take a millisecond. */
const TURNS_BEFORE_SLEEPING = 200;

/**
 * Writes the records of a source that uses them up into a pipe. If one of our commands reads it, they go over a link.
 * Any other reader owns a record once it has read it.
 */
export class ReceiptedPipe {
  private link: LinkWriter | undefined;
  private readonly prefix: string | undefined;
  private isForeign = false;
  /** Holding one claim holds the checkpoint, so the later ones need not be kept. */
  private held: Claim | undefined;
  private timer: NodeJS.Timeout | undefined;
  private turn: Promise<void> = Promise.resolve();

  constructor(
    private readonly run: Run,
    canLink: boolean,
    private readonly needsReceipts: boolean,
  ) {
    this.prefix = canLink ? pipePrefix(1) : undefined;
    if (this.prefix && needsReceipts && !folderIsPrivate()) {
      throw new Failure('link', `${FOLDER} must be a folder that only you can enter. Remove it, or use pipeline run.`, {
        fatal: true,
      });
    }
    if (!folderIsPrivate()) this.prefix = undefined;
    if (this.prefix) updateNote({ wantsLink: true });
  }

  get isLinked(): boolean {
    return this.link !== undefined;
  }

  /** `onTaken` hears of each record that another program has read, even if that program leaves before the next. */
  write(items: Item[], encode: (items: Item[]) => Buffer, onTaken: (item: Item) => void): Promise<void> {
    return this.inTurn(async () => {
      for (let next = 0; next < items.length; next++) {
        await this.tryToLink();
        if (this.link) return this.link.write(items.slice(next));
        if (this.isForeign && items[next].claim.terms !== 'message') return this.writeInBulk(items.slice(next), encode);
        if (await this.writeInLockStep(encode([items[next]]))) onTaken(items[next]);
        else next--;
      }
    });
  }

  flush(): void {
    this.link?.flush();
    // A linked writer that has ended waits for these receipts before it closes the pipe.
    if (this.held) this.checkpoint();
  }

  async close(ending: Ending): Promise<void> {
    clearTimeout(this.timer);
    try {
      await this.inTurn(() => (ending.kind === 'cut' ? Promise.resolve() : this.settleHeld()));
    } finally {
      this.held?.settle(RELEASED);
      await this.link?.close(ending);
      updateNote({ wantsLink: false });
    }
  }

  /** Returns whether it linked just now. `waiting` is our text that may still be in the pipe. */
  private async tryToLink(waiting?: Buffer): Promise<boolean> {
    const link = this.prefix && !this.link && (await LinkWriter.connect(this.prefix, this.run, this.needsReceipts));
    if (!link) return false;
    if (waiting?.length) {
      const unread = stdout().takeUnread();
      const at = unread.lastIndexOf(waiting);
      await stdout().write(
        at < 0 ? unread : Buffer.concat([unread.subarray(0, at), unread.subarray(at + waiting.length)]),
      );
    }
    link.greet();
    this.link = link;
    // What other programs wrote before us stays before us.
    await this.until(() => stdout().isTaken());
    return true;
  }

  /** Returns true once the reader has read the line, and false if it turned out to be one of ours. */
  private async writeInLockStep(line: Buffer): Promise<boolean> {
    let written = 0;
    await this.until(async () => {
      if (written < line.length) written += stdout().offer(line.subarray(written));
      return (written === line.length && (await stdout().isTaken())) || this.tryToLink(line.subarray(0, written));
    });
    if (this.link) return false;
    if (this.run.requireLink) throw noLink();
    this.isForeign = true;
    return true;
  }

  private async writeInBulk(items: Item[], encode: (items: Item[]) => Buffer): Promise<void> {
    this.held ??= items.find(({ claim }) => claim.terms === 'position')?.claim.share();
    await this.run.abort.race(stdout().write(encode(items)));
    this.timer ??= after(CHECKPOINT_EVERY, () => this.checkpoint());
  }

  private checkpoint(): void {
    clearTimeout(this.timer);
    this.timer = undefined;
    this.inTurn(() => this.settleHeld()).catch((error) => this.run.finish(failed(error)));
  }

  private async settleHeld(): Promise<void> {
    if (this.held) await this.until(() => stdout().isTaken());
    this.held?.settle(DONE);
    this.held = undefined;
  }

  private async until(condition: () => Promise<boolean>): Promise<void> {
    for (let turns = 0; !(await condition()); turns++) {
      this.run.abort.throwIfCancelled();
      await (turns < TURNS_BEFORE_SLEEPING ? nextTurn() : rest(Math.min((turns - TURNS_BEFORE_SLEEPING) / 10, 20)));
    }
  }

  private inTurn(action: () => Promise<void>): Promise<void> {
    const done = this.turn.then(action);
    this.turn = done.catch(() => {});
    return done;
  }
}

export function noLink(): Failure {
  const message =
    'require-link is set, but no pipeline command is linked to stdout. Use --exec for other programs, or pipeline run.';
  return new Failure('usage', message, { fatal: true });
}
