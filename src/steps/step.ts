import type { CallStep, SinkStep, Site } from '../connectors/connector.ts';
import type { Options, Setting, Values } from '../core/options.ts';
import type { Path } from '../core/path.ts';
import type { Demand, Operator, Outlet, Source } from '../engine/contracts.ts';
import type { Item } from '../engine/item.ts';
import type { PureStep } from '../fuse/row-code.ts';
import type { Frame } from '../policy/call.ts';

/** Work on one record. It returns the records that go on, and leaves claims to its caller. */
export type Task = (item: Item, frame: Frame) => Promise<Item[]>;

/** A list of steps as one task. */
export interface Flow {
  run: Task;
  /** The fields that it sets, and whether it changes the record in any other way. */
  writes: Path[];
  replaces: boolean;
}

/** A step that contains steps, or settles a record. The `result` of what it returns is its own. */
export interface ControlStep extends Partial<Omit<Flow, 'run'>> {
  kind: 'control';
  run: Task;
}

/** A step that holds records or remembers them. */
export interface StreamStep {
  kind: 'stream';
  /** Fused with the pure steps before it, to work out `prepared` for each batch. */
  prepare?: PureStep;
  open(outlet: Outlet, surroundings: { next?: Step; mayStopSource: boolean }): Operator;
  demand?: Demand;
  /** It wants no more than this many records. */
  takes?: number;
}

export interface SourceStep {
  kind: 'source';
  source: Source;
  /** Steps that some of its options stand for. */
  following: Setting[];
}

export type Step = SourceStep | PureStep | CallStep | ControlStep | StreamStep | SinkStep;

export interface StepContext extends Site {
  /** The type as it was written, which may be an alias. */
  type: string;
  given: Map<string, Setting>;
  /** Its result goes into a variable. */
  isNamed: boolean;
  /** Only a check, in which required inputs have stand-ins. */
  isCheck: boolean;
  /** With `variables`, the steps get a scope of their own. */
  compile(
    steps: Setting,
    options?: { variables?: string[]; inheritsSkipping?: boolean; isFallback?: boolean },
  ): Promise<Flow>;
  compileRecipe(path: Setting, inputs: Setting | undefined): Promise<Flow>;
  /** Writes text for people: to stdout if no records go there, else to stderr. */
  print(text: string): Promise<void>;
}

export interface StepDefinition<Declared extends Options = Options> {
  summary: string;
  aliases?: string[];
  options: Declared;
  /** Takes any further keys, under this option. */
  rest?: string;
  /** It contains steps. Where it runs them `at once`, its concurrency is about those. */
  holdsSteps?: 'in turn' | 'at once';
  /** It starts a stream. */
  isSource?: boolean;
  create(options: Values<Declared>, context: StepContext): Step | Promise<Step>;
}

export const defineStep = <Declared extends Options>(definition: StepDefinition<Declared>): StepDefinition<Declared> =>
  definition;
