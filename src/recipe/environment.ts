import type { Performer } from '../connectors/connector.ts';
import type { Setting } from '../core/options.ts';
import type { Scope } from '../engine/item.ts';
import type { Run } from '../engine/run.ts';
import type { FieldWatch } from '../expr/watch.ts';
import type { Json } from '../json/values.ts';
import type { Frame } from '../policy/call.ts';
import type { Slots } from '../policy/slots.ts';
import type { ReadText } from './load.ts';
import type { Recipe } from './recipe.ts';

/** What a job's steps need of its journal. */
export interface CallLog {
  /** The result of the call at this path if an earlier run finished it, else that of `call`, once it is stored. */
  once(frame: Frame, keepsFailure: boolean, call: () => Promise<Json | undefined>): Promise<Json | undefined>;
  /** How often the step at this path has failed and been finalized. */
  round(path: string): number;
  endRound(path: string): Promise<void>;
}

/** What the command that runs a recipe can put into it. */
export interface Hooks {
  journal?: CallLog;
  /** A call that goes to the workers of a node. Without it, every call is made here. */
  remote?<Request>(node: string, type: string): Performer<Request>;
  /** A test's stand-in for the call with one of these names. */
  standIn?(names: string[], isHarmless: boolean): Performer<unknown> | undefined;
  /** A test takes what the sinks would deliver. */
  capture?(names: string[], record: Json): void;
  /** A test replaces the source and stdout. */
  records?: Json[];
  readText?: ReadText;
  /** Only a check. It lists the required inputs that have stand-ins. */
  standInInputs?: Set<string>;
}

/** Shared by all steps of a run. */
export interface Compilation {
  run: Run;
  hooks: Hooks;
  watch: FieldWatch;
  warnings: string[];
  /** Something writes records to stdout. Known once all steps are compiled. */
  usesStdout: boolean;
  /** Some step may deliver a record, which then does not go to stdout as well. */
  sendsElsewhere?: boolean;
  /** One flag or default is one budget, whichever steps use it. */
  shared: Map<Setting, unknown>;
  /** The recipe-wide limit on calls. */
  slots?: Slots;
}

/** The names that the steps so far have given meaning. */
export class Names {
  constructor(
    /** The inputs that no variable hides. */
    public constants: Scope,
    readonly variables = new Set(Object.keys(constants)),
    readonly lazy = new Set<string>(),
  ) {}

  declare(name: string, isLazy = false): void {
    const { [name]: _, ...constants } = this.constants;
    this.constants = constants;
    this.variables.add(name);
    if (isLazy) this.lazy.add(name);
  }

  /** For steps whose names must not be seen outside. */
  inner(names: string[]): Names {
    const inner = new Names(this.constants, new Set(this.variables), new Set(this.lazy));
    for (const name of names) inner.declare(name);
    return inner;
  }
}

/** Where in a recipe a list of steps stands. */
export interface Environment {
  compilation: Compilation;
  recipe: Recipe;
  names: Names;
  defaults: Map<string, Setting>;
  /** Its calls are no part of a job's journal. */
  isUnlogged?: boolean;
  /** Each step is a stage of the stream. */
  isTopLevel?: boolean;
  /** At the top of a job, where there is no other record to go on with. */
  isJob: boolean;
  /** The recipe files that lead here, to find cycles. */
  trail: string[];
}

export function sharedBy<T>({ shared }: Compilation, setting: Setting, make: () => T): T {
  if (!shared.has(setting)) shared.set(setting, make());
  return shared.get(setting) as T;
}
