import { createServer, type Socket } from 'node:net';
import { Bell } from '../../core/bell.ts';
import type { Cancel } from '../../core/cancel.ts';
import { fileFailure } from '../../core/files.ts';
import { rest } from '../../core/wait.ts';
import type { Run } from '../../engine/run.ts';
import type { LinkPeer, PeerEvents } from './link-peer.ts';
import { isWriting, readNotes } from './notes.ts';
import { remove, socketPath, sweep } from './pipe-folder.ts';

/** The reading end of a pipe's links. Any number of writers may connect, at any time. */
export class LinkListener {
  readonly bell = new Bell();
  private readonly everyone = new Set<LinkPeer>();
  private error: unknown;
  private isClosed = false;

  constructor(
    private readonly prefix: string,
    private readonly run: Run,
    private readonly events: Omit<PeerEvents, 'change'>,
  ) {
    remove(socketPath(prefix));
    createServer((socket) => void this.accept(socket))
      .on('error', (error) => (this.error = error))
      .listen(socketPath(prefix));
    process.once('exit', () => remove(socketPath(prefix)));
    void this.passDemandOn();
  }

  get peers(): LinkPeer[] {
    return [...this.everyone].filter((peer) => peer.pid !== undefined);
  }

  /** A writer that came first has a record in the pipe. It takes that back and sends it again on the link. */
  async waitForEarlyWriters(stop: Cancel): Promise<void> {
    const isAwaited = (): boolean =>
      readNotes(this.prefix).some(
        (note) => note.wantsLink && isWriting(note) && !this.peers.some((peer) => peer.pid === note.pid),
      );
    while (!stop.reason && isAwaited()) {
      if (this.error) throw fileFailure('listen on', socketPath(this.prefix), this.error);
      await rest(5, stop);
    }
  }

  /** It listens on and turns writers away. Otherwise one could take a last read of the pipe for a delivery. */
  async close(): Promise<void> {
    this.isClosed = true;
    await Promise.all([...this.everyone].map((peer) => peer.leave()));
    sweep(this.prefix);
  }

  private async accept(socket: Socket): Promise<void> {
    const { LinkPeer } = await import('./link-peer.ts');
    // Writers that come and go in a loop must not pile up.
    for (const peer of this.everyone) if (peer.ending === 'complete' && peer.isGone) this.everyone.delete(peer);
    const peer = new LinkPeer(socket, this.run, { ...this.events, change: () => this.bell.ring() });
    if (this.isClosed) await peer.leave();
    else this.everyone.add(peer);
  }

  private async passDemandOn(): Promise<void> {
    for (;;) {
      await this.run.demandChanged.next();
      for (const peer of this.peers) peer.sendDemand();
      this.bell.ring();
    }
  }
}
