import type { IncomingHttpHeaders } from 'node:http';
import type { Dispatcher } from 'undici';
import { Bell } from '../../core/bell.ts';
import type { Attempt } from '../../policy/call.ts';

const PAUSE_AT = 256 * 1024;

/** One request and its answer. A handler costs far less than undici's streams and abort signals. */
export class Exchange implements Dispatcher.DispatchHandler, AsyncIterable<Buffer> {
  status = 0;
  headers: IncomingHttpHeaders = {};
  private chunks: Buffer[] = [];
  private buffered = 0;
  private isComplete = false;
  private error: unknown;
  private controller: Dispatcher.DispatchController | undefined;
  private readonly bell = new Bell();
  private readonly forget: () => void;

  constructor(
    private readonly attempt: Attempt,
    private readonly explain: (error: unknown) => unknown,
  ) {
    this.forget = attempt.abort.on((reason) => this.fail(reason));
  }

  /** The body, if it has all arrived and none has been read. */
  get wholeBody(): Buffer | undefined {
    if (!this.isComplete) return undefined;
    return this.chunks.length === 1 ? this.chunks[0] : Buffer.concat(this.chunks);
  }

  /** Resolves once the status and the headers are there. */
  async started(): Promise<void> {
    while (this.status === 0 && !this.error) await this.bell.next();
    if (this.status === 0) throw this.explain(this.error);
  }

  async *[Symbol.asyncIterator](): AsyncGenerator<Buffer> {
    try {
      for (;;) {
        await this.bell.until(() => this.chunks.length > 0 || this.isComplete || this.error);
        if (this.chunks.length === 0 && this.error) throw this.explain(this.error);
        if (this.chunks.length === 0) return;
        const chunk = Buffer.concat(this.chunks.splice(0));
        this.buffered = 0;
        this.controller?.resume();
        yield chunk;
      }
    } finally {
      this.discard();
    }
  }

  /** An unread body would block its connection. */
  discard(): void {
    if (!this.isComplete) this.fail(new Error('the answer is not needed'));
  }

  onRequestStart(controller: Dispatcher.DispatchController): void {
    this.controller = controller;
    if (this.error) controller.abort(this.error as Error);
    else this.attempt.onBegin?.();
  }

  onResponseStart(_: unknown, status: number, headers: IncomingHttpHeaders): void {
    if (status < 200) return;
    this.status = status;
    this.headers = headers;
    this.bell.ring();
  }

  onResponseData(controller: Dispatcher.DispatchController, chunk: Buffer): void {
    this.chunks.push(chunk);
    this.buffered += chunk.length;
    if (this.buffered > PAUSE_AT) controller.pause();
    this.bell.ring();
  }

  onResponseEnd(): void {
    this.isComplete = true;
    this.forget();
    this.bell.ring();
  }

  onResponseError(_: unknown, error: Error): void {
    this.error ??= error;
    this.forget();
    this.bell.ring();
  }

  private fail(error: Error): void {
    this.error ??= error;
    this.controller?.abort(error);
    this.bell.ring();
  }
}
