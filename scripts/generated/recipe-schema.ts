import type { Option, Options } from '../../src/core/options.ts';
import { inputOptions, outputOptions, recipeOptions } from '../../src/recipe/recipe.ts';
import { commonOptions, defaultableOptions } from '../../src/recipe/spec.ts';
import { STEPS } from '../../src/steps/index.ts';
import type { StepDefinition } from '../../src/steps/step.ts';

const ref = (name: string): object => ({ $ref: `#/definitions/${name}` });
const listOf = (items: object): object => ({ type: 'array', items });
const mappingOf = (values: object): object => ({ type: 'object', additionalProperties: values });
const TEMPLATE = { type: 'string', pattern: '\\$\\{' };
const NOTHING = { enum: [null, true] };

/** What is inside the options that are declared as any value. */
const SHAPES: Record<string, object> = {
  inputs: { anyOf: [listOf(ref('input')), mappingOf({ anyOf: [{ not: { type: 'object' } }, ref('namedInput')] })] },
  outputs: { anyOf: [listOf(ref('output')), { type: ['object', 'string'] }] },
  defaults: closed(defaultableOptions),
  handlers: mappingOf({ type: 'string' }),
};
const CASES = {
  anyOf: [
    mappingOf(ref('steps')),
    listOf({
      type: 'object',
      properties: { key: {}, tasks: ref('steps'), steps: ref('steps'), pipeline: ref('steps') },
      additionalProperties: false,
    }),
  ],
};

export function recipeSchema(): object {
  const stepLists = (schema: object): object => ({ properties: { pipeline: schema, tasks: schema } });
  const types = Object.entries(STEPS);
  return {
    $schema: 'http://json-schema.org/draft-07/schema#',
    title: 'A pipeline recipe',
    ...closed(recipeOptions, { ...SHAPES, pipeline: {} }),
    oneOf: [{ required: ['pipeline'] }, { required: ['tasks'] }],
    // A schema cannot know the names of a recipe's own step types.
    if: { required: ['handlers'] },
    // biome-ignore lint/suspicious/noThenProperty: a keyword of JSON Schema
    then: stepLists(listOf({ anyOf: [ref('step'), { type: ['object', 'string'] }] })),
    else: stepLists(ref('steps')),
    definitions: {
      input: { ...closed(inputOptions), required: ['name'] },
      namedInput: closed(inputOptions),
      output: { ...closed(outputOptions), required: ['name', 'value'] },
      steps: { anyOf: [listOf(ref('steps')), ref('step')] },
      step: {
        anyOf: [
          { enum: types.flatMap(([type, step]) => spellingsOf(type, step)) },
          ...types.map(([type]) => ref(type)),
        ],
      },
      common: described(commonOptions),
      commonKey: keysOf(commonOptions),
      ...Object.fromEntries(types.flatMap(([type, definition]) => stepSchemas(type, definition))),
    },
  };
}

function spellingsOf(name: string, { aliases = [] }: { aliases?: string[] }): string[] {
  return [name, ...aliases];
}

/** Matches `onError`, `on_error` and `on-error`. */
function patternOf(names: string[]): string {
  const loose = (name: string): string =>
    name.replaceAll('.', '\\.').replace(/[A-Z]/g, (capital) => `(?:${capital}|[-_]${capital.toLowerCase()})`);
  return `^(?:${names.map(loose).join('|')})$`;
}

function keysOf(options: Options, ...others: string[]): object {
  const names = Object.entries(options).flatMap(([name, option]) => spellingsOf(name, option));
  return { pattern: patternOf([...names, ...others]) };
}

function valuesOf({ schema, late }: Option): object {
  // An input may stand for any option that is read once.
  return late || (schema as { type?: unknown }).type === undefined ? schema : { anyOf: [schema, TEMPLATE] };
}

/** Editors offer each option's own name, and accept its other spellings. */
function described(options: Options, shapes: Record<string, object> = {}): object {
  const properties: Record<string, object> = {};
  const patternProperties: Record<string, object> = {};
  for (const [name, option] of Object.entries(options)) {
    const values = shapes[name] ?? valuesOf(option);
    properties[name] = { description: option.help, default: option.default, ...values };
    if (option.aliases || /[A-Z]/.test(name)) patternProperties[patternOf(spellingsOf(name, option))] = values;
  }
  return { type: 'object', properties, patternProperties };
}

function closed(options: Options, shapes?: Record<string, object>): object {
  return { ...described(options, shapes), additionalProperties: false };
}

/** The three ways to write a step: `TYPE: main option`, `TYPE: {options}` and `type: TYPE`. */
function stepSchemas(type: string, definition: StepDefinition): [string, object][] {
  const { summary: description, options, rest } = definition;
  const spellings = spellingsOf(type, definition);
  const main = Object.values(options).find((option) => option.main);
  const afterType = { description, anyOf: [...(main ? [valuesOf(main)] : []), ref(`${type}Options`), NOTHING] };
  const ownAndCommon = {
    allOf: [described(options, { cases: CASES }), ref('common')],
    propertyNames: rest ? undefined : { anyOf: [keysOf(options, 'type', ...spellings), ref('commonKey')] },
  };
  const naming = [
    { required: ['type'], properties: { type: { description, enum: spellings } } },
    ...spellings.map((key) => ({ required: [key], properties: { [key]: afterType } })),
  ];
  return [
    [`${type}Options`, ownAndCommon],
    [type, { type: 'object', allOf: [{ anyOf: naming }, ref(`${type}Options`)] }],
  ];
}
