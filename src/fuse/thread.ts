/** The entry of a worker thread: runs fused steps on the blocks that it is sent. */
import { parentPort, workerData } from 'node:worker_threads';
import { limits } from '../core/limits.ts';
import { Machine } from './machine.ts';
import { storeOutput } from './output.ts';

Object.assign(limits, workerData.limits);
const machine = new Machine(workerData.program, []);
parentPort?.on('message', (block: Uint8Array) => {
  const result = machine.run(block);
  parentPort?.postMessage({ ...result, bytes: storeOutput(block, result.bytes) });
});
parentPort?.postMessage('ready');
