import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import { Worker } from 'node:worker_threads';
import { limits } from '../core/limits.ts';

/** Each costs memory, and beyond this the main thread cannot read fast enough. */
const MOST_THREADS = 3;
/** Enough to keep a thread busy while the main thread does a block of its own. */
const BLOCKS_PER_THREAD = 3;

/** Names one of the jobs in `cli/thread.ts`, with the plain data that sets it up. */
export interface ThreadJob {
  kind: 'fusion' | 'table';
  setup: unknown;
}

interface Thread<Result> {
  worker: Worker;
  ready: boolean;
  waiting: { resolve(result: Result): void; reject(error: unknown): void }[];
}

/** Worker threads that do one job on blocks, beside the main thread. */
export class Threads<Result> {
  private readonly threads: Thread<Result>[];

  constructor(job: ThreadJob) {
    this.threads = Array.from({ length: Math.min(availableParallelism() - 1, MOST_THREADS) }, () => start<Result>(job));
  }

  get capacity(): number {
    return this.threads.length * BLOCKS_PER_THREAD;
  }

  /** Nothing if no thread is free. */
  offer(block: Uint8Array): Promise<Result> | undefined {
    const thread = this.threads.find(({ ready, waiting }) => ready && waiting.length < BLOCKS_PER_THREAD);
    thread?.worker.postMessage(block);
    return thread && new Promise((resolve, reject) => thread.waiting.push({ resolve, reject }));
  }

  close(): void {
    for (const { worker } of this.threads) void worker.terminate();
  }
}

function start<Result>(job: ThreadJob): Thread<Result> {
  // Its own streams keep Node from opening ours, which would change a shared pipe for the neighbours too.
  const options = {
    workerData: { job, limits },
    stdout: true,
    stderr: true,
    resourceLimits: { maxYoungGenerationSizeMb: 8 },
  };
  const thread: Thread<Result> = {
    worker: new Worker(join(__dirname, 'thread.cjs'), options),
    ready: false,
    waiting: [],
  };
  thread.worker.on('message', (message: Result | 'ready') => {
    if (message === 'ready') thread.ready = true;
    else thread.waiting.shift()?.resolve(message);
  });
  thread.worker.on('error', (error) => {
    thread.ready = false;
    for (const { reject } of thread.waiting.splice(0)) reject(error);
  });
  return thread;
}
