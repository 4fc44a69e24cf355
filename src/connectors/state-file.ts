import { Failure } from '../core/errors.ts';
import { readIfPresent, replaceFile } from '../core/files.ts';
import { lock } from '../core/lock.ts';
import type { Run } from '../engine/run.ts';
import { failed } from '../engine/stage.ts';
import { isObject, parse, stringify } from '../json/values.ts';

const VERSION = 1;
/** Saving costs a sync, and a crash repeats no more than this much work. */
const SAVE_EVERY = 100;

/** The file behind `--state`: locked while a run has it, and replaced whole. */
export class StateFile<State extends object> {
  readonly saved: Partial<State>;
  private readonly unlock: () => void;
  private timer: NodeJS.Timeout | undefined;
  private lastText: string | undefined;

  constructor(
    private readonly path: string,
    private readonly kind: 'files' | 'http',
    private readonly run: Run,
    private readonly current: () => State,
  ) {
    this.unlock = run.dryRun ? () => {} : lock(path, `the state file ${path}`);
    try {
      this.lastText = readIfPresent(path);
      this.saved = this.lastText?.trim() ? this.check(this.lastText) : {};
    } catch (error) {
      this.unlock();
      throw error;
    }
  }

  saveSoon(): void {
    this.timer ??= setTimeout(() => {
      this.timer = undefined;
      try {
        this.save();
      } catch (error) {
        this.run.finish(failed(error));
      }
    }, SAVE_EVERY);
  }

  close(): void {
    clearTimeout(this.timer);
    try {
      this.save();
    } finally {
      this.unlock();
    }
  }

  private save(): void {
    const text = `${stringify({ version: VERSION, kind: this.kind, ...this.current() })}\n`;
    if (text !== this.lastText && !this.run.dryRun) replaceFile(this.path, text);
    this.lastText = text;
  }

  private check(text: string): Partial<State> {
    const refuse = (reason: string): Failure => new Failure('state', `${this.path} ${reason}`, { fatal: true });
    let state: unknown;
    try {
      state = parse(text);
    } catch {
      state = undefined;
    }
    if (!isObject(state) || typeof state.version !== 'number')
      throw refuse('is not a state file. Name another, or delete it to start over.');
    if (state.version > VERSION) throw refuse(`has format ${state.version}, from a newer release. Upgrade pipeline.`);
    if (state.kind !== this.kind)
      throw refuse(`holds the state of another kind of source (${state.kind}). Name another.`);
    return state as Partial<State>;
  }
}
