import { dirname } from 'node:path';
import { UsageError } from '../core/errors.ts';
import { inFolder } from '../core/files.ts';
import { choice, listOf, positive, steps, structure, text, textOf, toggle } from '../core/option-types.ts';
import { mappingAt, nameEntries, parseMapping, type Setting, type Values } from '../core/options.ts';
import { handlerStep } from '../steps/handler.ts';
import { STEPS } from '../steps/index.ts';
import type { StepDefinition } from '../steps/step.ts';
import { defaultableOptions, StepTypes } from './spec.ts';

export const recipeOptions = {
  name: text({ aliases: ['label'], help: 'What the recipe is called.' }),
  description: text({ help: 'What it does.' }),
  inputs: structure({
    help: 'A list of {name, label, type, required, default, secret}. They come from --input name=value.',
  }),
  pipeline: steps({ required: true, aliases: ['tasks', 'steps'], help: 'The list of steps.' }),
  outputs: structure({ help: 'What a job prints at its end: a list of {name, value}, or a mapping.' }),
  defaults: structure({ help: 'Policy options for every step.' }),
  concurrency: structure({ argument: 'N', help: 'Most calls in flight in the whole recipe.' }),
  handlers: structure({ help: 'Step types of its own: a mapping from name to module.' }),
};
export const concurrencyOption = positive({ required: true, help: '' });

export const inputOptions = {
  name: text({ required: true, help: 'The name that expressions and --input use.' }),
  label: text({ aliases: ['description'], help: 'What it is, for people.' }),
  type: choice(['string', 'number', 'integer', 'boolean', 'array', 'object'], {
    help: 'Its type. By default that of its default, else string.',
  }),
  required: toggle({ help: 'It must be given.' }),
  default: structure({ help: 'Its value when it is not given.' }),
  secret: toggle({
    help: 'Keep its value out of messages and journals. A name such as token or password does that too.',
  }),
};
export type InputSpec = Values<typeof inputOptions> & { place: string };

export const outputOptions = {
  name: text({ required: true, help: 'Its key in the printed line.' }),
  label: text({ help: 'What it is, for people.' }),
  value: structure({ required: true, help: 'Its value.' }),
};

/** A recipe as it was written, from a file or from flags. */
export interface Recipe {
  file?: string;
  name?: string;
  folder: string;
  inputs: InputSpec[];
  steps: Setting[];
  outputs?: Setting;
  defaults: Map<string, Setting>;
  concurrency?: Setting;
  types: StepTypes;
}

export function readRecipe(root: Setting, file?: string): Recipe {
  const options = parseMapping(recipeOptions, root, 'a recipe');
  const folder = file ? dirname(file) : '.';
  const list = options.pipeline.value === null ? [] : listOf(options.pipeline);
  if (list.length === 0) throw new UsageError('the recipe has no steps.', options.pipeline.place);
  return {
    file,
    folder,
    name: options.name,
    steps: list,
    inputs: named(options.inputs, 'default').map((input) => ({
      ...parseMapping(inputOptions, input, 'an input'),
      place: input.place,
    })),
    outputs: options.outputs?.items ? outputsAsMapping(options.outputs) : options.outputs,
    defaults: nameEntries(defaultableOptions, mappingOf(options.defaults), 'defaults'),
    concurrency: options.concurrency,
    types: new StepTypes({ ...STEPS, ...handlersOf(options.handlers, folder) }),
  };
}

function mappingOf(setting: Setting | undefined): Map<string, Setting> {
  if (setting && setting.value !== null && !setting.entries)
    throw new UsageError('expected a mapping here.', setting.place);
  return setting?.entries ?? new Map();
}

/** A list of mappings with a name, which may also be written as a mapping by name. */
function named(setting: Setting | undefined, shortKey: string): Setting[] {
  return (
    setting?.items ??
    [...mappingOf(setting)].map(([name, entry]) => ({
      ...entry,
      entries: new Map([
        ['name', { value: name, place: entry.place }],
        ...(entry.entries ?? (entry.value === null ? [] : [[shortKey, entry] as const])),
      ]),
    }))
  );
}

function outputsAsMapping(list: Setting): Setting {
  const outputs = listOf(list).map((output) => parseMapping(outputOptions, output, 'an output'));
  return mappingAt(
    list.place,
    outputs.map(({ name, value }) => [name, value]),
  );
}

function handlersOf(setting: Setting | undefined, folder: string): Record<string, StepDefinition> {
  const handlers = [...mappingOf(setting)].map(([name, file]) => {
    if (Object.hasOwn(STEPS, name))
      throw new UsageError(`"${name}" is a built-in step type. Choose another name.`, file.keyPlace);
    return [name, handlerStep(name, inFolder(folder, textOf(file)), file)];
  });
  return Object.fromEntries(handlers);
}
