import { clock } from '../core/clock.ts';
import { Failure, toFailure } from '../core/errors.ts';
import { counted } from '../core/text.ts';
import type { Rate } from '../core/units.ts';
import type { Counters } from '../engine/stats.ts';
import type { Policy } from './call.ts';

interface Circuit {
  failures: number;
  cause: string;
  openUntil: number;
  probing: boolean;
}

const MOST_CIRCUITS = 100_000;

export function breaker({ count, span }: Rate, counters: Counters): Policy {
  /** Only keys whose last call failed have one. */
  const circuits = new Map<unknown, Circuit>();
  return (next) => async (request, attempt) => {
    const key = attempt.breakerKey;
    let probed: Circuit | undefined;
    const admit = (): void => {
      const circuit = circuits.get(key);
      if (!circuit || circuit.failures < count || circuit === probed) return;
      if (circuit.probing || clock() < circuit.openUntil) {
        counters.breakerRejections++;
        const message = `the breaker is open after ${counted(circuit.failures, 'failure')} in a row. The last: ${circuit.cause}`;
        throw new Failure('breaker', message, { outage: true, retryAfter: circuit.openUntil - clock() });
      }
      circuit.probing = true;
      probed = circuit;
    };
    admit();
    try {
      const result = await next(request, { ...attempt, admit });
      circuits.delete(key);
      return result;
    } catch (error) {
      const failure = toFailure(error);
      if (failure.code !== 'breaker' && !failure.facts.fatal) {
        const circuit = circuits.get(key) ?? { failures: 0, cause: '', openUntil: 0, probing: false };
        if (circuits.size >= MOST_CIRCUITS) circuits.delete(circuits.keys().next().value);
        circuits.set(
          key,
          Object.assign(circuit, { failures: circuit.failures + 1, cause: failure.message, openUntil: clock() + span }),
        );
      }
      throw failure;
    } finally {
      if (probed) probed.probing = false;
    }
  };
}
