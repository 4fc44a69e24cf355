/** The entry of a worker thread: runs fused steps on the blocks that it is sent. */
import { parentPort, workerData } from 'node:worker_threads';
import { limits } from '../core/limits.ts';
import type { Lines } from '../engine/batch.ts';
import { Machine } from './machine.ts';
import { storeOutput } from './output.ts';

Object.assign(limits, workerData.limits);
const machine = new Machine(workerData.program, []);
parentPort?.on('message', ({ bytes: block, unread }: Pick<Lines, 'bytes' | 'unread'>) => {
  const result = machine.run(unread ?? block);
  parentPort?.postMessage({ ...result, bytes: storeOutput(block, result.bytes) });
});
parentPort?.postMessage('ready');
