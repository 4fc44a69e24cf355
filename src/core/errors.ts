import { getSystemErrorMap } from 'node:util';
import { redact } from './secrets.ts';

/** A mistake in a flag or recipe, found before anything is read or sent. */
export class UsageError extends Error {
  constructor(
    message: string,
    readonly place?: string,
  ) {
    super(place ? `${place}: ${message}` : message);
  }
}

export interface FailureFacts {
  /** An HTTP status or an exit status. */
  status?: number;
  /** Another attempt may succeed. */
  transient?: boolean;
  /** The target is down or busy, which is not the record's fault. */
  outage?: boolean;
  /** Milliseconds that the target asked us to wait. */
  retryAfter?: number;
  /** No policy may absorb it: the run ends. */
  fatal?: boolean;
  /** The record failed as one of a batch, and may succeed alone. */
  together?: boolean;
  attempts?: number;
  step?: string;
  place?: string;
}

/** Something that went wrong while running. */
export class Failure extends Error {
  constructor(
    readonly code: string,
    message: string,
    readonly facts: FailureFacts = {},
  ) {
    super(message);
  }

  /** A copy, because one failure can be shared by several records. */
  with(facts: FailureFacts): Failure {
    return new Failure(this.code, this.message, { ...this.facts, ...facts });
  }

  /** Adds where it happened, unless an inner step already did. */
  at(step: string | undefined, place?: string): Failure {
    return this.with({ step: this.facts.step ?? step, place: this.facts.place ?? place });
  }

  describe(): string {
    const { place, step, attempts = 1 } = this.facts;
    const cause = attempts > 1 ? `${this.message} (${attempts} attempts)` : this.message;
    return [place, step, cause].filter(Boolean).join(': ');
  }

  toJSON(): { code: string; message: string; status?: number } {
    return { code: this.code, message: redact(this.message), status: this.facts.status };
  }
}

export function toFailure(error: unknown, code = 'error', facts?: FailureFacts): Failure {
  return error instanceof Failure ? error : new Failure(code, causeOf(error), facts);
}

/** The words of an error, without Node's system call and argument noise. */
export function causeOf(error: unknown): string {
  if (!(error instanceof Error)) return String(error);
  if (error instanceof AggregateError && error.errors.length > 0) return causeOf(error.errors[0]);
  const { errno } = error as NodeJS.ErrnoException;
  return (errno !== undefined && getSystemErrorMap().get(errno)?.[1]) || error.message;
}

/** Whether another attempt may get a better HTTP status than this one. */
export function isTransientStatus(status: number): boolean {
  return status === 408 || status === 429 || status >= 500;
}

export function codeOf(error: unknown): string | undefined {
  return (error as NodeJS.ErrnoException | undefined)?.code;
}

/** For what may fail without harm, such as a look at a file or a process that can go at any moment. */
export function quietly<T>(action: () => T): T | undefined {
  try {
    return action();
  } catch {
    return undefined;
  }
}
