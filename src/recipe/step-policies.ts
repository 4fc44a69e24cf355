import type { Setting } from '../core/options.ts';
import type { StageStats } from '../engine/stats.ts';
import type { Policy } from '../policy/call.ts';
import { guard } from '../policy/guard.ts';
import { OnError } from '../policy/on-error.ts';
import { Slots } from '../policy/slots.ts';
import type { Step, StepContext } from '../steps/step.ts';
import { deadLetterSender } from './dead-letter.ts';
import { type Environment, sharedBy } from './environment.ts';
import { type CommonOptions, commonOptions, type StepSpec } from './spec.ts';
import { readOptions } from './step-options.ts';
import { FAILURE_OPTIONS } from './warnings.ts';

/**
 * A step's own policy options together with the defaults that apply to it. Those depend on the kind of step, which is
 * known only once it is made, so making it sees a first reading and `settle` gives the final one.
 */
export class StepPolicies {
  options: CommonOptions;
  /** Its calls go to a worker. */
  isRemote = false;
  private settings = new Map<string, Setting>();
  private step: Step | undefined;

  constructor(
    private readonly spec: StepSpec,
    private readonly environment: Environment,
    private readonly stats: StageStats,
  ) {
    this.options = this.read();
  }

  settle(step: Step): void {
    this.step = step;
    this.options = this.read();
  }

  guard(begins: 'at once' | 'when sent'): Promise<Policy> {
    const { options, spec, stats } = this;
    const { compilation, recipe } = this.environment;
    const { run, hooks } = compilation;
    const isControl = this.step?.kind === 'control';
    return guard({
      run,
      // A test has no use for real waits.
      options: hooks.standIn ? { ...options, delay: 0, throttle: undefined } : options,
      folder: recipe.folder,
      kind: isControl ? stats.name : `${spec.type} ${spec.own.get('expect')?.value ?? ''}`,
      waits: stats,
      slots: isControl ? [] : this.slots(),
      permits: this.shared('throttle', () => new Slots(options.throttle?.count ?? 0, run.counters)),
      begins: this.isRemote ? 'on a worker' : begins,
    });
  }

  async onError(): Promise<OnError> {
    const { options, environment, stats } = this;
    const sender = await this.shared('deadLetter', () => deadLetterSender(options.deadLetter as Setting, environment));
    const tally = this.shared('maxErrors', () => ({ errors: 0 })) ?? { errors: 0 };
    return new OnError(options, stats.name, environment.compilation.run.counters, tally, sender);
  }

  /** The defaults of the steps inside this one. */
  innerDefaults({ inheritsSkipping, isFallback }: Parameters<StepContext['compile']>[1] = {}): Map<string, Setting> {
    const skips = inheritsSkipping && ['skip', 'log'].includes(this.options.onError);
    const skipping = [...this.spec.common].filter(([name]) => skips && FAILURE_OPTIONS.includes(name));
    // A fallback's failure is its owner's to deal with.
    const passedOn = [...this.environment.defaults].filter(
      ([name]) => !isFallback || !(name === 'fallback' || FAILURE_OPTIONS.includes(name)),
    );
    return new Map([...passedOn, ...skipping]);
  }

  private read(): CommonOptions {
    const { spec, environment } = this;
    this.settings = new Map([...[...environment.defaults].filter(([name]) => this.inherits(name)), ...spec.common]);
    // Old pages among new ones would let the state pass records that were never read.
    if (spec.definition.isSource && spec.own.has('state')) this.settings.delete('cache');
    return readOptions(commonOptions, this.settings, spec, environment)[1];
  }

  private inherits(name: string): boolean {
    const { step } = this;
    const { definition, type } = this.spec;
    if (FAILURE_OPTIONS.includes(name)) return true;
    if (definition.isSource) return name !== 'fallback' && name !== 'node';
    if (!step) return !definition.holdsSteps && !(name === 'node' && type === 'sleep');
    if (step.kind !== 'call') return false;
    if (step.small) return name === 'concurrency' || name === 'unordered';
    return !step.delivers || !(name === 'fallback' || name.startsWith('cache'));
  }

  /** Its own limit, then the recipe's. */
  private slots(): Slots[] {
    const { options, step, spec } = this;
    const { slots, run } = this.environment.compilation;
    const own = options.concurrency ?? (options.priority && !slots ? 1 : undefined);
    const isExempt = step?.kind === 'call' && step.small && spec.type !== 'sleep';
    return [...(own ? [new Slots(own, run.counters)] : []), ...(slots && !isExempt ? [slots] : [])];
  }

  private shared<T>(name: string, make: () => T): T | undefined {
    const given = this.settings.get(name);
    return given && sharedBy(this.environment.compilation, given, make);
  }
}
