import { Failure } from './errors.ts';
import { Ring } from './ring.ts';

type Listener = (reason: Failure) => void;

export const CANCELLED = new Failure('cancelled', 'cancelled', { fatal: true });

/** An abort signal that is cheap enough to make for every attempt. */
export class Cancel {
  reason: Failure | undefined;
  private listeners: Ring<Listener> | undefined;
  private controller: AbortController | undefined;

  cancel(reason: Failure = CANCELLED): void {
    if (this.reason) return;
    this.reason = reason;
    this.controller?.abort(reason);
    for (let listener = this.listeners?.shift(); listener; listener = this.listeners?.shift()) listener(reason);
  }

  /** Calls the listener on cancellation, at once if that is past. Returns a function that removes it. */
  on(listener: Listener): () => void {
    if (this.reason) listener(this.reason);
    this.listeners ??= new Ring();
    const link = this.reason ? undefined : this.listeners.add(listener);
    return () => void this.listeners?.remove(link);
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
