import { resolve } from 'node:path';
import { UsageError } from '../core/errors.ts';
import { inFolder } from '../core/files.ts';
import { textOf } from '../core/option-types.ts';
import type { Setting } from '../core/options.ts';
import { blankItem } from '../engine/item.ts';
import type { Language } from '../expr/language.ts';
import { parse } from '../json/values.ts';
import type { Flow } from '../steps/step.ts';
import { type Environment, Names } from './environment.ts';
import { checkInputNames, convertInput, resolveInputs } from './inputs.ts';
import { compileJob } from './job.ts';
import { loadRecipe } from './load.ts';

/** Another recipe as a step. It sees the record, and no variables but its inputs. */
export async function compileSubflow(
  path: Setting,
  inputs: Setting | undefined,
  language: Language,
  outer: Environment,
): Promise<Flow> {
  const { hooks, warnings } = outer.compilation;
  const file = inFolder(outer.recipe.folder, textOf(path));
  if (outer.trail.some((earlier) => resolve(earlier) === resolve(file))) {
    throw new UsageError(
      `these recipes call each other in a cycle: ${[...outer.trail, file].join(' -> ')}`,
      path.place,
    );
  }
  const recipe = loadRecipe(file, hooks.readText);
  if (inputs && inputs.value !== null && !inputs.entries)
    throw new UsageError('the inputs of a subflow are a mapping from name to value.', inputs.place);
  if (recipe.concurrency)
    warnings.push(`${recipe.concurrency.place}: in a subflow this has no effect. Set it in the calling recipe.`);
  const given = inputs?.entries ?? new Map<string, Setting>();
  checkInputNames(recipe.inputs, given.keys(), inputs?.place);
  const missing = recipe.inputs.find((input) => input.required && !input.default && !given.has(input.name));
  if (missing) throw new UsageError(`${file} needs the input "${missing.name}".`, inputs?.place ?? path.place);

  // Inputs that depend on no record can be used in options such as concurrency, and as whole paths.
  const fills = new Map([...given].map(([name, setting]) => [name, language.structure(setting)]));
  const isFixed = (name: string): boolean =>
    !given.has(name) || language.isConstantStructure(given.get(name) as Setting);
  const fixed = [...fills]
    .filter(([name]) => isFixed(name))
    .map(([name, fill]) => [name, parse(fill(blankItem(outer.names.constants)))] as const);
  const constants = resolveInputs(
    recipe.inputs.filter(({ name }) => isFixed(name)),
    new Map(fixed),
    hooks.standInInputs,
  );
  const varying = recipe.inputs.filter(({ name }) => !isFixed(name));
  const names = new Names(constants).inner(varying.map(({ name }) => name));
  const defaults = new Map([...outer.defaults, ...recipe.defaults]);
  const flow = await compileJob({ ...outer, recipe, names, defaults, isJob: true, trail: [...outer.trail, file] });
  return {
    ...flow,
    async run(item, frame) {
      const values = varying.map((input) => [
        input.name,
        convertInput(input, parse(fills.get(input.name)?.(item) ?? 'null')),
      ]);
      const start = item.with({ scope: { ...constants, ...Object.fromEntries(values) } }).withoutResult();
      return (await flow.run(start, frame)).map((output) => output.with({ scope: item.scope }));
    },
  };
}
