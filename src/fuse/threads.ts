import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import { Worker } from 'node:worker_threads';
import { limits } from '../core/limits.ts';
import type { BlockResult, Program } from './machine.ts';

/** Each costs memory, and beyond this the main thread cannot read fast enough. */
const MOST_THREADS = 3;
/** Enough to keep a thread busy while the main thread does a block of its own. */
const BLOCKS_PER_THREAD = 3;

interface Thread {
  worker: Worker;
  ready: boolean;
  waiting: { resolve(result: BlockResult): void; reject(error: unknown): void }[];
}

/** Worker threads that run one program beside the main thread. */
export class Threads {
  private readonly threads: Thread[];

  constructor(program: Program) {
    this.threads = Array.from({ length: Math.min(availableParallelism() - 1, MOST_THREADS) }, () => start(program));
  }

  get capacity(): number {
    return this.threads.length * BLOCKS_PER_THREAD;
  }

  /** Nothing if no thread is free. */
  offer(block: Uint8Array): Promise<BlockResult> | undefined {
    const thread = this.threads.find(({ ready, waiting }) => ready && waiting.length < BLOCKS_PER_THREAD);
    thread?.worker.postMessage(block);
    return thread && new Promise((resolve, reject) => thread.waiting.push({ resolve, reject }));
  }

  close(): void {
    for (const { worker } of this.threads) void worker.terminate();
  }
}

function start(program: Program): Thread {
  // Its own streams keep Node from opening ours, which would change a shared pipe for the neighbours too.
  const options = {
    workerData: { program, limits },
    stdout: true,
    stderr: true,
    resourceLimits: { maxYoungGenerationSizeMb: 8 },
  };
  const thread: Thread = { worker: new Worker(join(__dirname, 'thread.cjs'), options), ready: false, waiting: [] };
  thread.worker.on('message', (message: BlockResult | 'ready') => {
    if (message === 'ready') thread.ready = true;
    else thread.waiting.shift()?.resolve(message);
  });
  thread.worker.on('error', (error) => {
    thread.ready = false;
    for (const { reject } of thread.waiting.splice(0)) reject(error);
  });
  return thread;
}
