/** What a module or handler gets beside its input. */
export interface CallContext {
  /** Aborted on a timeout, a deadline or a stop. */
  signal: AbortSignal;
}

/**
 * The default export of a `--module` file. It returns the result, or nothing to leave the record as it is.
 * A number that a double cannot hold arrives as an object whose `toString()` gives its digits.
 */
export type Module<Input = unknown, Result = unknown> = (
  record: Input,
  context: CallContext,
) => Result | Promise<Result>;

/** The default export of a file under `handlers:`. `options` are the step's own keys, with templates filled in. */
export type Handler<Options = Record<string, unknown>, Input = unknown, Result = unknown> = (
  options: Options,
  context: CallContext & { record: Input },
) => Result | Promise<Result>;
