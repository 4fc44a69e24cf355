import { createHash } from 'node:crypto';
import { Bell } from '../core/bell.ts';
import { Cancel } from '../core/cancel.ts';
import { Failure, toFailure } from '../core/errors.ts';
import type { Outlet } from '../engine/contracts.ts';
import type { Chunks } from '../formats/whole-lines.ts';
import { type Attempt, attemptOf, type Call, type Policy } from '../policy/call.ts';
import type { Site } from './connector.ts';

/** Runs a source's own call under the step's policies. It is given up as soon as the source is to stop. */
export async function callAsSource<Request, Result>(
  call: Call<Request, Result>,
  request: Request,
  site: Site,
  outlet: Outlet,
): Promise<Result> {
  const abort = new Cancel();
  const forget = abort.follow(outlet.closed);
  return call(request, attemptOf({ abort, halt: abort, path: '' }, site.blank)).finally(forget);
}

/**
 * The bytes of a call that may be retried while its output is being read. A later attempt must repeat what was already
 * handed on, which is then left out, so that a retry neither repeats nor mixes records.
 */
export async function* resumable(
  open: (attempt: Attempt) => Promise<Chunks>,
  guard: Policy,
  site: Site,
  outlet: Outlet,
): AsyncGenerator<Buffer> {
  const checks = Boolean(site.policy.retry);
  const passedOn = { length: 0, hash: createHash('sha1') };
  const bell = new Bell();
  let offered: Buffer | undefined;
  let ending: { failure?: Failure } | undefined;

  const attemptOnce = async (_: unknown, attempt: Attempt): Promise<void> => {
    const repeated = createHash('sha1');
    let missing = passedOn.length;
    const changed = new Failure(
      'changed',
      'the output changed between two attempts, after a part had been handed on. Run again.',
    );
    for await (const chunk of await open(attempt)) {
      const known = Math.min(missing, chunk.length);
      missing -= known;
      if (known > 0) repeated.update(chunk.subarray(0, known));
      if (known > 0 && missing === 0 && repeated.digest('hex') !== passedOn.hash.copy().digest('hex')) throw changed;
      if (known === chunk.length) continue;
      const taken = attempt.abort.race(bell.until(() => !offered));
      await (attempt.untimed?.(taken) ?? taken);
      offered = chunk.subarray(known);
      if (checks) passedOn.hash.update(offered);
      passedOn.length += offered.length;
      bell.ring();
    }
    if (missing > 0) throw changed;
  };

  callAsSource(guard(attemptOnce), undefined, site, outlet)
    .then(
      () => ({}),
      (error) => ({ failure: toFailure(error) }),
    )
    .then((result) => {
      ending = result;
      bell.ring();
    });
  for (;;) {
    await bell.until(() => offered || ending);
    const chunk = offered;
    offered = undefined;
    bell.ring();
    if (chunk) yield chunk;
    else if (ending?.failure) throw ending.failure;
    else return;
  }
}
