import { Bell } from '../core/bell.ts';
import { Cancel } from '../core/cancel.ts';
import { type Batch, settleBatch, sizeOf } from './batch.ts';
import { RELEASED } from './claim.ts';
import { CUT, type Ending } from './contracts.ts';

const CAPACITY = 256 * 1024;

export type Message =
  Batch | { kind: 'flush' } | { kind: 'action'; action: () => Promise<void> } | { kind: 'end'; ending: Ending };

/** The queue between two stages, bounded in bytes. */
export class Channel {
  /** The reading stage wants no more. */
  readonly closed = new Cancel();
  private messages: { message: Message; size: number }[] = [];
  private size = 0;
  private readonly bell = new Bell();

  get isFull(): boolean {
    return this.size >= CAPACITY;
  }

  put(message: Message): void {
    const isBatch = message.kind === 'lines' || message.kind === 'items';
    if (this.closed.reason) {
      if (isBatch) settleBatch(message, RELEASED);
      return;
    }
    const size = isBatch ? sizeOf(message) : 0;
    const last = this.messages.at(-1);
    this.size += size;
    // A slow stage then takes all that waits in one go: one write and one sync.
    if (last?.message.kind === 'items' && message.kind === 'items' && !last.message.prepared) {
      for (const item of message.items) last.message.items.push(item);
      last.message.isChecked &&= message.isChecked;
      last.size += size;
    } else {
      this.messages.push({ message, size });
    }
    this.bell.ring();
  }

  room(): Promise<void> {
    return this.bell.until(() => !this.isFull);
  }

  async take(): Promise<Message> {
    while (this.messages.length === 0 && !this.closed.reason) await this.bell.next();
    const { message, size } = this.messages.shift() ?? { message: { kind: 'end', ending: CUT }, size: 0 };
    this.size -= size;
    this.bell.ring();
    return message;
  }

  close(): void {
    const waiting = this.messages;
    this.messages = [];
    this.size = 0;
    this.closed.cancel();
    for (const { message } of waiting) this.put(message);
    this.bell.ring();
  }
}
