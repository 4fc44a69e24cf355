/** Turns compiled steps into stages: neighbouring pure steps fuse, and every other step is a stage of its own. */
import type { SinkStep } from '../connectors/connector.ts';
import { UsageError } from '../core/errors.ts';
import { batching } from '../engine/batching.ts';
import type { Item } from '../engine/item.ts';
import type { Run, StagePlan } from '../engine/run.ts';
import { StageStats } from '../engine/stats.ts';
import { type FailureHandler, FusedOperator } from '../fuse/fused-operator.ts';
import { Fusion } from '../fuse/fusion.ts';
import type { FusedStep, PureStep } from '../fuse/row-code.ts';
import type { Step, StreamStep, Task } from '../steps/step.ts';
import type { Compiled } from './compile.ts';
import { SinkOperator } from './sink-operator.ts';

/** Tasks for each call in flight, so that retries and ordering leave no slot idle. */
const LOOKAHEAD = 8;
/** Priority needs a choice of records that wait. */
const PRIORITY_LOOKAHEAD = 1000;

export class StageBuilder {
  readonly stages: StagePlan[] = [];
  /** Some step delivers every record. */
  deliversAll = false;
  private fusing: { fused: FusedStep; compiled: Compiled }[] = [];
  /** The source's lines still have to be checked. */
  private isUnchecked: boolean;
  private writesFile = false;
  private hasTask = false;
  private readonly steps: Step[] = [];

  constructor(
    private readonly source: Compiled | undefined,
    private readonly run: Run,
  ) {
    this.isUnchecked = source !== undefined;
  }

  async add(compiled: Compiled): Promise<void> {
    const { step, options, spec, language, environment } = compiled;
    if (step.kind === 'source') throw new UsageError('a recipe has one source, and it comes first.', spec.place);
    const when =
      step.kind !== 'call' && step.kind !== 'control' && options.when ? language.expression(options.when) : undefined;
    const readsLazy = [...language.used].some((name) => environment.names.lazy.has(name));
    const needsTask = [options.name, options.else, options.pre, options.post, options.finalize, options.fallback].some(
      (option) => option !== undefined,
    );
    const isWrapped = options.onError === 'wrap' && spec.common.has('onError');
    this.steps.push(step);
    if (step.kind === 'stream') {
      if (readsLazy)
        throw new UsageError(`${spec.type} cannot wait for a lazy variable. Set a field from it first.`, spec.place);
      await this.addStream(step, compiled, when);
    } else if (step.kind === 'pure' && !needsTask && !readsLazy && !isWrapped) {
      this.fuse(step, compiled, when);
    } else if (step.kind === 'sink' && !needsTask && !readsLazy) {
      this.addSink(step, compiled, when && ((item) => when.evaluate(item)));
    } else {
      await this.addStepTask(compiled);
    }
  }

  addSink({ sink, target }: SinkStep, { stats, onError }: Compiled, takes?: (item: Item) => unknown): void {
    const { run, stages } = this;
    this.closeFusion();
    this.deliversAll ||= !takes;
    this.writesFile ||= target !== undefined;
    run.onOpen(() => sink.open?.());
    run.onClose((ending) => sink.close(ending));
    stats.remedy = target ? undefined : 'Whatever reads the output is slower than this command.';
    const position = stages.length;
    stages.push({
      stats,
      open: (outlet) => new SinkOperator(sink, onError, takes, position === stages.length - 1, outlet, run),
    });
  }

  async addTask(task: Task, stats: StageStats, width = 1, compiled?: Compiled): Promise<void> {
    const { TaskOperator } = await import('./task-operator.ts');
    const { run } = this;
    const { batchSize: size, batchBytes: bytes, batchWait: wait = 0, unordered } = compiled?.options ?? {};
    const delivers = compiled?.step.kind === 'call' && compiled.step.delivers === true;
    // One call at a time means one record at a time, retries included.
    const spare = compiled?.step.kind === 'call' && width > 1 ? width * LOOKAHEAD : 0;
    const lifting = {
      width,
      spare,
      ordered: !unordered,
      delivers,
      isFirstTask: !this.hasTask,
      isJob: !this.source && !this.hasTask,
    };
    this.closeFusion();
    this.hasTask = true;
    this.stages.push({
      stats,
      open(outlet) {
        const operator = new TaskOperator(task, lifting, outlet, run);
        return size || bytes ? batching({ size, bytes, wait }, outlet, run.scope, operator) : operator;
      },
    });
  }

  /** Ends the run of pure steps so far. */
  closeFusion(): void {
    const { fusing, run, isUnchecked, source } = this;
    if (fusing.length === 0 && !isUnchecked) return;
    const owners = [isUnchecked && source ? source : fusing[0].compiled, ...fusing.map(({ compiled }) => compiled)];
    const { constants } = owners[owners.length - 1];
    const fusion = new Fusion(
      fusing.map(({ fused }) => fused),
      constants,
      afterFailure(owners[0]),
    );
    const handle: FailureHandler = (step, item, failure) => owners[step].onError.absorb(item, failure, step === 0);
    const stats = new StageStats(
      fusing
        .filter(({ fused, compiled }) => fused.step === compiled.step)
        .map(({ compiled }) => compiled.label)
        .join(', ') || (isUnchecked ? 'parse' : `keys for ${owners[0].label}`),
    );
    this.stages.push({ stats, open: (outlet) => new FusedOperator(fusion, handle, outlet, run) });
    this.fusing = [];
    this.isUnchecked = false;
  }

  private fuse(step: PureStep, compiled: Compiled, when: FusedStep['when']): void {
    const { options, language } = compiled;
    const into = options.as ?? step.into;
    const isPreparing = step !== compiled.step;
    let action: FusedStep['afterFailure'] = options.onError === 'log' && into ? 'null' : afterFailure(compiled);
    if (isPreparing && action === 'wrap') action = 'drop';
    this.fusing.push({
      compiled,
      fused: { step, into, when, afterFailure: action, sighting: (path) => language.sighting(path) },
    });
    if (step.isLast) this.closeFusion();
  }

  private async addStream(step: StreamStep, compiled: Compiled, when: FusedStep['when']): Promise<void> {
    const { steps, run } = this;
    const position = steps.length;
    // A file before a limit must still get every record.
    const mayStopSource = !when && (!this.writesFile || run.input.consumes);
    if (step.takes !== undefined && !run.demand.waitsForEnd) run.input.mayEnd = true;
    if (step.demand) run.addDemand(step.demand);
    // A wrapped failure would be a line without a prepared value.
    if (
      when ||
      [this.source, ...this.fusing.map((pure) => pure.compiled)].some((owner) => owner?.onError.mode === 'wrap')
    )
      this.closeFusion();
    const before = this.stages.length;
    if (step.prepare) this.fuse(step.prepare, compiled, undefined);
    this.closeFusion();
    const stage: StagePlan = {
      stats: compiled.stats,
      open: (outlet) => step.open(outlet, { next: steps[position], mayStopSource }),
    };
    const inner = when ? [...this.stages.splice(before), stage] : [];
    this.stages.push(when ? (await import('./bypass.ts')).bypassing(inner, when, compiled.onError, run) : stage);
  }

  private async addStepTask(compiled: Compiled): Promise<void> {
    const { step, options, stats, spec } = compiled;
    const { deliversRecords, taskOf } = await import('./task.ts');
    const { batchTaskOf, splittingLists } = await import('./batch-task.ts');
    const isBatched = Boolean(options.batchSize ?? options.batchBytes);
    const task = isBatched ? await batchTaskOf(compiled) : splittingLists((await taskOf(compiled)).run, compiled);
    // The concurrency of a loop is about its elements.
    const concurrency = spec.definition.holdsSteps === 'at once' ? 1 : (options.concurrency ?? 1);
    const ownWidth = step.kind === 'call' ? step.concurrency : step.kind === 'sink' ? PRIORITY_LOOKAHEAD : undefined;
    const looksAhead = step.kind === 'call' && concurrency > 1 && (options.orderBy || options.cache);
    let width = options.concurrency === undefined && ownWidth ? ownWidth : concurrency * (looksAhead ? LOOKAHEAD : 1);
    if (options.priority && step.kind === 'call') width = Math.max(width, PRIORITY_LOOKAHEAD);
    this.run.addDemand({
      records: (options.batchSize ?? (isBatched ? 2 ** 40 : 1)) * (concurrency + (isBatched ? 1 : 0)),
    });
    this.deliversAll ||= deliversRecords(compiled) && !options.when;
    stats.remedy = `Raise --concurrency (now ${concurrency})${isBatched || step.kind !== 'call' || step.small ? '' : ', or send more at once with --batch-size'}.`;
    await this.addTask(task, stats, width, compiled);
  }
}

function afterFailure({ onError }: Compiled): 'stop' | 'drop' | 'wrap' {
  if (onError.mode === 'wrap') return 'wrap';
  return onError.absorbs ? 'drop' : 'stop';
}
