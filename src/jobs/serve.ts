import { existsSync, readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import type { Cancel } from '../core/cancel.ts';
import { clock } from '../core/clock.ts';
import { causeOf, toFailure, UsageError } from '../core/errors.ts';
import { say, warn } from '../core/stderr.ts';
import { after, outageDelay, rest } from '../core/wait.ts';
import type { Plan } from '../engine/run.ts';
import { Run } from '../engine/run.ts';
import { stringify } from '../json/values.ts';
import { loadRecipe } from '../recipe/load.ts';
import { isJob, planRecipe } from '../recipe/plan.ts';
import { readRecipeText } from '../recipe/yaml.ts';
import { remoteHook } from './remote.ts';

const LOOK_EVERY = 200;

interface Version {
  run: Run;
  plan: Plan;
  /** Its source as written. While that stays the same, so does its queue. */
  source: string;
}

/** One recipe file that is kept running. */
interface Service {
  version: Version;
  ended: Promise<void>;
}

export interface ServeSettings {
  folder: string;
  inputs: Map<string, string>;
  grace: number;
}

/** Keeps every listening recipe of a folder running, and follows its changes. */
export class Server {
  private readonly services = new Map<string, Service>();
  private readonly stamps = new Map<string, string>();
  private readonly changes = new Map<string, Promise<void>>();

  constructor(
    private readonly settings: ServeSettings,
    private readonly stop: Cancel,
    private readonly abort: Cancel,
  ) {}

  get runs(): Map<string, Run> {
    return new Map([...this.services].map(([name, { version }]) => [name, version.run]));
  }

  async serve(): Promise<void> {
    if (!statSync(this.settings.folder, { throwIfNoEntry: false })?.isDirectory())
      throw new UsageError(`${this.settings.folder} is not a folder.`);
    while (!this.stop.reason) {
      this.lookForChanges();
      await rest(LOOK_EVERY, this.stop);
    }
    await Promise.all(this.changes.values());
    await Promise.all([...this.services.keys()].map((name) => this.retire(name, true)));
  }

  /** Polling sees every kind of save, on every file system. */
  private lookForChanges(): void {
    const { folder } = this.settings;
    // A deployment may remove the folder and make it again.
    const names = (existsSync(folder) ? readdirSync(folder) : []).filter((name) =>
      /^[^.].*(?<!\.test)\.ya?ml$/.test(name),
    );
    for (const name of new Set([...names, ...this.stamps.keys()])) {
      const stats = statSync(join(folder, name), { throwIfNoEntry: false });
      const stamp = stats && `${stats.mtimeMs} ${stats.size} ${stats.ino}`;
      if (stamp === this.stamps.get(name)) continue;
      if (stamp) this.stamps.set(name, stamp);
      else this.stamps.delete(name);
      this.changes.set(
        name,
        (this.changes.get(name) ?? Promise.resolve()).then(() => this.update(name)),
      );
    }
  }

  private async update(name: string): Promise<void> {
    const path = join(this.settings.folder, name);
    const wasRunning = this.services.has(name);
    // Editors often save by removing the file and making it again.
    if (!this.stamps.has(name)) await rest(LOOK_EVERY * 2, this.stop);
    try {
      const text = this.stamps.has(name) ? readRecipeText(path) : undefined;
      const version = text === undefined ? undefined : await this.prepare(path, text);
      await this.retire(name, version?.source === this.services.get(name)?.version.source);
      if (version && text !== undefined && !this.stop.reason) this.start(name, path, text, version);
      if (version || wasRunning) say(`${name}: ${version ? (wasRunning ? 'restarted' : 'started') : 'stopped'}.`);
    } catch (error) {
      say(`${causeOf(error)}${wasRunning ? ` The earlier version of ${name} goes on.` : ''}`);
    }
  }

  /** Nothing for a recipe that does not listen. */
  private async prepare(path: string, text: string): Promise<Version | undefined> {
    const recipe = loadRecipe(path, () => text);
    if (isJob(recipe)) return undefined;
    const run = new Run();
    run.keepsQueue = true;
    const inputs = [...this.settings.inputs].filter(([name]) => recipe.inputs.some((input) => input.name === name));
    const { plan, warnings } = await planRecipe(recipe, new Map(inputs), run, {
      remote: remoteHook(undefined, undefined, run),
    });
    warnings.forEach(warn);
    return run.input.isEndless ? { run, plan, source: stringify(recipe.steps[0].value) ?? '' } : undefined;
  }

  private start(name: string, path: string, text: string, version: Version): void {
    const service: Service = { version, ended: Promise.resolve() };
    const keepRunning = async (): Promise<void> => {
      for (let failures = 0; ; failures++) {
        const { run, plan } = service.version;
        const forget = run.abort.follow(this.abort);
        const ending = await run.execute(plan).finally(forget);
        if (ending.kind === 'failed') say(`${name}: ${ending.failure.describe()}`);
        if (ending.kind !== 'failed') return;
        if (clock() - run.startedAt > 60_000) failures = 0;
        await rest(outageDelay(failures + 3), run.stop);
        const next = await this.prepare(path, text);
        if (run.stop.reason || !next) return;
        service.version = next;
      }
    };
    service.ended = keepRunning().catch((error) => say(`${name}: ${toFailure(error).describe()}`));
    this.services.set(name, service);
  }

  private async retire(name: string, keepsQueue: boolean): Promise<void> {
    const service = this.services.get(name);
    if (!service) return;
    const { run } = service.version;
    run.keepsQueue = keepsQueue;
    run.stop.cancel();
    const timer = after(this.settings.grace, () => run.abort.cancel());
    await service.ended;
    clearTimeout(timer);
    this.services.delete(name);
  }
}
