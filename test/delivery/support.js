import { setTimeout as sleep } from 'node:timers/promises';
import { expect } from 'vitest';
import { until } from '../support/shell.js';

export const KILLS = Number(process.env.KILLS ?? 9);
export const range = (count, from = 0) => Array.from({ length: count }, (_, index) => from + index);
export const idsOf = (records) => records.map(({ id }) => id);
export const sorted = (numbers) => numbers.toSorted((a, b) => a - b);

/** Numbers from 0 to 1 that are the same on every run. */
function seeded(seed = Number(process.env.SEED ?? 1)) {
  let state = seed;
  return () => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return state / 2 ** 32;
  };
}

/** Starts a pipe whose commands can be signalled one by one, and whose exit statuses can all be read. */
export function startPipe(box, commands) {
  const each = commands.map((command, index) => {
    box.write(`${index}.sh`, `echo $$ > ${index}.pid; exec ${command}`);
    box.write(`${index}.pid`, '');
    return `{ trap : INT TERM; sh ${index}.sh; echo $? > ${index}.status; }`;
  });
  const started = box.start(`trap : INT TERM; ${each.join(' | ')}`);
  started.stdin.end();
  return Object.assign(started, {
    async signalOne(index, signal) {
      const pid = await until(() => Number(box.read(`${index}.pid`)));
      try {
        process.kill(pid, signal);
      } catch {
        // It has ended.
      }
    },
    statuses: () => started.done.then(() => commands.map((_, index) => Number(box.read(`${index}.status`)))),
  });
}

/** Each record with an id that 5 does not divide becomes two, which go out in batches. */
export const PROCESS = `process --filter 'id % 5' --explode '[{id: id * 2}, {id: id * 2 + 1}]'`;
export const processed = (count) => range(count * 2).filter((id) => Math.floor(id / 2) % 5);

/** Kills one command of the pipe in each round: a third of the time while it starts, else while records flow. */
export async function killAtRandom(box, commands, { feed, progress, span = 120 }) {
  const random = seeded();
  for (let round = 0; round < KILLS; round++) {
    await feed();
    const before = progress();
    const pipe = startPipe(box, commands);
    const isEarly = random() < 1 / 3;
    if (!isEarly) await until(() => progress() > before || pipe.status !== undefined);
    await sleep(random() * (isEarly ? 400 : span));
    await pipe.signalOne(round % commands.length, 'SIGKILL');
    for (const status of await pipe.statuses()) expect([0, 1, 137], pipe.stderr).toContain(status);
    expect(pipe.stderr).not.toMatch(/locked/);
  }
}
