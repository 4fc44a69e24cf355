/** What a job is run from, and how that goes into its journal and comes back. */
import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { UsageError } from '../core/errors.ts';
import { redact, rememberSecret, secretsIn } from '../core/secrets.ts';
import type { Scope } from '../engine/item.ts';
import { parse, stringify } from '../json/values.ts';
import { isSecretInput } from '../recipe/inputs.ts';
import type { InputSpec } from '../recipe/recipe.ts';
import { readRecipeText } from '../recipe/yaml.ts';
import type { JobStart } from './journal.ts';
import { findSecrets, seal, unseal, WITHHELD } from './sealing.ts';

export interface JobOrigin {
  /** For people: a path, or a git address with its commit. */
  recipe: string;
  file: string;
  texts: Map<string, string>;
  inputs: Map<string, unknown>;
  local?: boolean;
  url?: string;
  cacert?: string;
  /** The file of `run --lock`. */
  lock?: string;
}

export type Resumption = Pick<JobOrigin, 'inputs' | 'local' | 'url' | 'cacert'>;

/** `values` include the defaults, which may read the clock or the environment. */
export function startOf(origin: JobOrigin, specs: InputSpec[], values: Scope, id: string): Omit<JobStart, 'version'> {
  const { file, texts, local, url, cacert, lock } = origin;
  for (const text of texts.values()) secretsIn(text).forEach(rememberSecret);
  const inputs: Record<string, string> = {};
  const withheld: string[] = [];
  for (const spec of specs) {
    const json = stringify(values[spec.name]);
    if (json === undefined) continue;
    inputs[spec.name] = isSecretInput(spec) ? WITHHELD : seal(json, id);
    if (inputs[spec.name] !== json && origin.inputs.has(spec.name)) withheld.push(spec.name);
  }
  return {
    cwd: process.cwd(),
    file,
    texts: Object.fromEntries([...texts].map(([path, text]) => [path, seal(JSON.stringify(text), id)])),
    inputs,
    withheld,
    local,
    url: url && redact(url),
    cacert: cacert && resolve(cacert),
    lock,
  };
}

export function resumeCommand({ withheld, url }: Pick<JobStart, 'withheld' | 'url'>, id: string): string {
  const flags = [...withheld.map((name) => `--input ${name}=VALUE`), ...(url?.includes('***') ? ['--url URL'] : [])];
  return ['pipeline job resume', id, ...flags].join(' ');
}

export function originOf(start: JobStart, given: Resumption, id: string): Omit<JobOrigin, 'recipe'> {
  const secretIsMissing = new UsageError(`the journal keeps no secrets. Give them again: ${resumeCommand(start, id)}`);
  const { local = start.local, url = start.url, cacert = start.cacert } = given;
  if (!local && url?.includes('***')) throw secretIsMissing;
  const inputs = new Map(given.inputs);
  for (const name of inputs.keys()) {
    if (!start.withheld.includes(name) && start.inputs[name] !== WITHHELD)
      throw new UsageError(`a job keeps the inputs that it began with. To change "${name}", run the recipe anew.`);
  }
  for (const [name, sealed] of Object.entries(start.inputs)) {
    if (inputs.has(name)) continue;
    const json = unseal(sealed, id);
    if (json !== undefined) inputs.set(name, parse(json));
    else if (start.withheld.includes(name)) throw secretIsMissing;
  }
  const texts = new Map(Object.entries(start.texts).map(([path, sealed]) => [path, recipeTextOf(path, sealed, id)]));
  return { file: start.file, lock: start.lock, texts, inputs, local, url, cacert };
}

/** A secret that is written into a recipe is found again in that file as it is now. */
function recipeTextOf(path: string, sealed: string, id: string): string {
  if (unseal(sealed, id) === undefined && existsSync(path)) findSecrets(sealed, readRecipeText(path), id);
  const json = unseal(sealed, id);
  if (json !== undefined) return JSON.parse(json);
  throw new UsageError(
    `${path} held a secret, which the journal does not keep and the file no longer has. Put it back, or run the recipe anew.`,
  );
}
