import { Failure } from './errors.ts';

type Listener = (reason: Failure) => void;

/** A ring, because a Set that gains and loses a member for every call keeps the collector busy. */
interface Link {
  listener: Listener | undefined;
  previous: Link;
  next: Link;
}

export const CANCELLED = new Failure('cancelled', 'cancelled', { fatal: true });

/** An abort signal that is cheap enough to make for every attempt. */
export class Cancel {
  reason: Failure | undefined;
  private head: Link | undefined;
  private controller: AbortController | undefined;

  cancel(reason: Failure = CANCELLED): void {
    if (this.reason) return;
    this.reason = reason;
    this.controller?.abort(reason);
    for (let link = this.head?.next; link && link !== this.head; link = link.next) link.listener?.(reason);
  }

  /** Calls the listener on cancellation, at once if that is past. Returns a function that removes it. */
  on(listener: Listener): () => void {
    if (this.reason) listener(this.reason);
    this.head ??= emptyRing();
    const { head } = this;
    const link: Link = { listener: this.reason ? undefined : listener, previous: head.previous, next: head };
    head.previous = link.previous.next = link;
    let isLinked = true;
    return () => {
      link.listener = undefined;
      if (!isLinked) return;
      isLinked = false;
      link.previous.next = link.next;
      link.next.previous = link.previous;
      // A dead link in old memory would keep its successors alive, and they theirs.
      if (!this.reason) link.next = link.previous = head;
    };
  }

  /** Makes this follow `parent`, until the returned function is called. */
  follow(parent: Cancel): () => void {
    return parent.on((reason) => this.cancel(reason));
  }

  throwIfCancelled(): void {
    if (this.reason) throw this.reason;
  }

  /** Settles like `work`, or rejects on cancellation without waiting for it. */
  race<T>(work: Promise<T>): Promise<T> {
    return new Promise((resolve, reject) => {
      const forget = this.on(reject);
      work.then(resolve, reject);
      work.then(forget, forget);
    });
  }

  get signal(): AbortSignal {
    this.controller ??= new AbortController();
    if (this.reason) this.controller.abort(this.reason);
    return this.controller.signal;
  }
}

function emptyRing(): Link {
  const head = { listener: undefined, previous: undefined, next: undefined } as unknown as Link;
  head.previous = head.next = head;
  return head;
}
