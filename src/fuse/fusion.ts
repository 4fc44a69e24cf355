import type { Path } from '../core/path.ts';
import type { Item, Scope } from '../engine/item.ts';
import { type Json, stringify } from '../json/values.ts';
import { type BlockResult, Machine, type Program } from './machine.ts';
import { type FusedStep, RowCode } from './row-code.ts';

/** Neighbouring pure steps as one function. */
export class Fusion {
  readonly program: Program;
  readonly machine: Machine;
  /** It has no steps. */
  readonly onlyChecks: boolean;
  private readonly code: RowCode;
  private itemAt: ((index: number) => Item) | undefined;

  constructor(steps: FusedStep[], inputs: Scope, afterBadLine: Program['afterFailure'][number] = 'stop') {
    this.code = new RowCode((name) => (Object.hasOwn(inputs, name) ? stringify(inputs[name]) : undefined));
    this.onlyChecks = steps.length === 0;
    this.program = this.code.program(steps, afterBadLine);
    this.machine = new Machine(
      this.program,
      this.code.bound.with(0, (index: number) => this.itemAt?.(index)),
    );
  }

  get needsMainThread(): boolean {
    return this.code.needsMainThread;
  }

  /** `itemAt` gives the variables and the origin of a line. */
  run(bytes: Uint8Array, itemAt: (index: number) => Item, neverStops = false): BlockResult {
    this.itemAt = itemAt;
    return this.noteSightings(this.machine.run(bytes, neverStops));
  }

  /** The records that one record becomes. Throws if a step fails. */
  runOne(item: Item): Json[] {
    this.itemAt = () => item;
    try {
      return this.machine.runOne(item.text);
    } finally {
      this.noteSightings(this.machine);
    }
  }

  noteSightings<Result extends Pick<BlockResult, 'seen' | 'samples'>>(result: Result): Result {
    for (const [slot, sighting] of this.code.watched) {
      sighting.seen ||= result.seen[slot] === 1;
      sighting.sample ??= result.samples[slot];
    }
    return result;
  }
}

/** One piece of row code as a fusion, for work that is no step of the user's. */
export function fusionOf(emit: (row: RowCode) => string): Fusion {
  return new Fusion([{ step: { kind: 'pure', emit }, afterFailure: 'stop', sighting: () => ({ seen: true }) }], {});
}

/** Sets one field of a record's text, as the `set` step does. */
export function fieldSetter(path: Path): (item: Item, json: Json | undefined) => Json {
  let value: Json | undefined;
  const fusion = fusionOf((row) => row.place(`${row.bind(() => value)}()`, path));
  return (item, json) => {
    value = json;
    return fusion.runOne(item)[0];
  };
}

export function fieldReader(path: Path): (item: Item) => Json | undefined {
  const fusion = fusionOf(
    (row) => `const $$json = $$row.json(${row.slot(path)}); if (!$$json) return; $$row.replace($$json);`,
  );
  return (item) => fusion.runOne(item)[0];
}
