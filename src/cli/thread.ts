/** The entry of a worker thread: does one job on each block that it is sent. */

import { parentPort, workerData } from 'node:worker_threads';
import { limits } from '../core/limits.ts';
import type { ThreadJob } from '../engine/threads.ts';
import type { TableLayout } from '../formats/csv-records.ts';
import type { Program } from '../fuse/machine.ts';
import { withStoredOutput } from '../fuse/output.ts';

const JOBS: Record<ThreadJob['kind'], (setup: unknown) => Promise<(block: Buffer) => unknown>> = {
  async fusion(program) {
    const machine = new (await import('../fuse/machine.ts')).Machine(program as Program, []);
    return (block) => withStoredOutput(block, machine.run(block));
  },
  async table(layout) {
    const writer = new (await import('../formats/csv-records.ts')).RecordWriter(layout as TableLayout);
    return (block) => writer.convertAlone(block);
  },
};

Object.assign(limits, workerData.limits);
const { kind, setup }: ThreadJob = workerData.job;
void JOBS[kind](setup).then((work) => {
  parentPort?.on('message', ({ buffer, byteOffset, length }: Uint8Array) =>
    parentPort?.postMessage(work(Buffer.from(buffer, byteOffset, length))),
  );
  parentPort?.postMessage('ready');
});
