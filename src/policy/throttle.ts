import type { Rate } from '../core/units.ts';
import { after } from '../core/wait.ts';
import type { Stopwatch } from '../engine/stopwatch.ts';
import type { Policy } from './call.ts';
import type { Slots } from './slots.ts';

/** How long after it was sent a request has surely arrived. */
const TRAVEL_TIME = 100;
/** Timers count from the start of the event loop's turn, and may fire early by that much. */
const TIMER_SLACK = 2;

/**
 * Each attempt holds one of the permits until a span has passed since the target saw it. We cannot know that moment,
 * only that it lies before the answer, and soon after sending. Counting from our own start would let a slow
 * connection push an extra request into the target's span.
 */
export function throttle(permits: Slots, { span }: Rate, waiting: Stopwatch, reportsBegin: boolean): Policy {
  return (next) => async (request, attempt) => {
    const turn = permits.acquire(attempt.priority, attempt.halt);
    if (turn) {
      waiting.start();
      await turn.finally(() => waiting.stop());
    }
    let travelling: NodeJS.Timeout | undefined;
    let hasArrived = false;
    const arrive = (): void => {
      clearTimeout(travelling);
      if (!hasArrived) after(span + TIMER_SLACK, () => permits.release());
      hasArrived = true;
    };
    const onBegin = (): void => {
      attempt.onBegin?.();
      travelling ??= after(TRAVEL_TIME, arrive);
    };
    try {
      attempt.admit?.();
      if (!reportsBegin) onBegin();
      return await next(request, { ...attempt, onBegin });
    } finally {
      arrive();
    }
  };
}
