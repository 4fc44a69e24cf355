import type { Options, Setting, Values } from '../core/options.ts';
import type { Sink, Source } from '../engine/contracts.ts';
import type { Item } from '../engine/item.ts';
import type { Run } from '../engine/run.ts';
import type { Language } from '../expr/language.ts';
import type { Json } from '../json/values.ts';
import type { Attempt, Call, Policy } from '../policy/call.ts';
import type { PolicyOptions } from '../policy/options.ts';

/** The step in which a connector is used. */
export interface Site {
  run: Run;
  /** What relative paths start from. */
  folder: string;
  place: string;
  language: Language;
  /** A record that has only the inputs, for filling in what does not depend on data. */
  blank: Item;
  policy: PolicyOptions;
  /** Its calls get batches. */
  batched: boolean;
  /** Whether the run goes on after this record fails here. */
  goesOnAfter(item: Item): boolean;
  /** The recipe's file, if there is one. */
  recipeFile?: string;
  /** The policies, for a source that makes calls. */
  guard(begins: 'at once' | 'when sent'): Promise<Policy>;
  /** Its calls are made by a worker or by a test's stand-in, so their code need not be here. */
  isRemote: boolean;
  /** A check or a test, which reaches no server. */
  isOffline: boolean;
  /** `perform` itself, or a call that has a worker do it if the step names a node. */
  locate<Request>(type: string, perform: Performer<Request>): Performer<Request>;
}

/** Does what a request says, and needs nothing else, so that a worker can do it too. */
export type Performer<Request> = Call<Request, Json | undefined>;

/** A step that waits for something outside: `render`, then `call`. */
export interface CallStep<Request = unknown> {
  kind: 'call';
  render(item: Item): Request;
  call(request: Request, attempt: Attempt): Promise<Json | undefined>;
  /** It delivers the record, and has no result. */
  delivers?: boolean;
  /** It never has a result. */
  resultless?: boolean;
  /** A small task, to which the recipe's defaults and limits do not apply. */
  small?: boolean;
  /** Calls in flight, where the user does not say. */
  concurrency?: number;
  begins?: 'when sent';
  /** What a dry run shows instead of making the call. Nothing if the call changes nothing. */
  preview?(request: Request): object | undefined;
}

export interface SinkStep {
  kind: 'sink';
  sink: Sink;
  /** The file that a record goes to. Nothing for stdout. */
  target?(item: Item): string;
}

/** One kind of source or target of `pull` and `push`. Its code loads only when it is used. */
export interface Connector<Declared extends Options, Target, Made> {
  /** As in "--paginate is only for HTTP sources". */
  name: string;
  options: Declared;
  /** `target` has its inputs filled in. */
  accepts(target: string, given: Partial<Values<Declared>>): boolean;
  open(target: Target, options: Values<Declared>, site: Site): Promise<Made>;
}

export type SourceConnector<Declared extends Options = Options> = Connector<Declared, Setting[], Source>;
export type SinkConnector<Declared extends Options = Options> = Connector<Declared, Setting, SinkStep | CallStep>;

export const defineSource = <Declared extends Options>(
  connector: SourceConnector<Declared>,
): SourceConnector<Declared> => connector;
export const defineSink = <Declared extends Options>(connector: SinkConnector<Declared>): SinkConnector<Declared> =>
  connector;
