import { Failure } from './errors.ts';

type Listener = (reason: Failure) => void;

export const CANCELLED = new Failure('cancelled', 'cancelled', { fatal: true });

/** An abort signal that is cheap enough to make for every attempt. */
export class Cancel {
  reason: Failure | undefined;
  private listeners: Set<Listener> | undefined;
  private controller: AbortController | undefined;

  cancel(reason: Failure = CANCELLED): void {
    if (this.reason) return;
    this.reason = reason;
    this.controller?.abort(reason);
    for (const listener of this.listeners ?? []) listener(reason);
    this.listeners = undefined;
  }

  /** Calls the listener on cancellation, at once if that is past. Returns a function that removes it. */
  on(listener: Listener): () => void {
    if (this.reason) {
      listener(this.reason);
    } else {
      this.listeners ??= new Set();
      this.listeners.add(listener);
    }
    return () => this.listeners?.delete(listener);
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
      work.then(resolve, reject).finally(forget);
    });
  }

  get signal(): AbortSignal {
    this.controller ??= new AbortController();
    if (this.reason) this.controller.abort(this.reason);
    return this.controller.signal;
  }
}
