import { Bell } from './bell.ts';
/** The results of `work` in order, while up to `room()` later ones are under way. None waits for more input. */
export async function* workAhead<Input, Result>(
  inputs: AsyncIterable<Input>,
  work: (input: Input) => Promise<Result>,
  room: () => number,
): AsyncGenerator<Result> {
  const started: Promise<Result>[] = [];
  const bell = new Bell();
  let isOver = false;
  const startAll = async (): Promise<void> => {
    for await (const input of inputs) {
      started.push(work(input));
      // Its failure is heard in its turn.
      started.at(-1)?.catch(() => {});
      bell.ring();
      await bell.until(() => isOver || started.length <= room());
      if (isOver) return;
    }
  };
  const end = (): void => {
    isOver = true;
    bell.ring();
  };
  const starting = startAll();
  const ended = starting.then(end, end);
  try {
    for (;;) {
      await bell.until(() => isOver || started.length > 0);
      if (started.length === 0) return await starting;
      yield await started[0];
      started.shift();
      bell.ring();
    }
  } finally {
    end();
    await ended;
  }
}
