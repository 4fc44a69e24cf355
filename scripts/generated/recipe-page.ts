import { connectorGroups, describeOption } from '../../src/cli/flags.ts';
import type { Sample } from '../../src/cli/samples.ts';
import { JOB_SAMPLE, STREAM_SAMPLE, TEST_SAMPLE } from '../../src/cli/samples.ts';
import type { Option, Options } from '../../src/core/options.ts';
import { caseOptions } from '../../src/jobs/recipe-test.ts';
import { batchOptions } from '../../src/policy/options.ts';
import { inputOptions, outputOptions, recipeOptions } from '../../src/recipe/recipe.ts';
import { defaultableOptions, placementOptions } from '../../src/recipe/spec.ts';
import { STEPS } from '../../src/steps/index.ts';
import { SOURCES } from '../../src/steps/pull.ts';
import { SINKS } from '../../src/steps/push.ts';
import { bold, entry, example, italic, type Page, page, paragraph, references, subheading } from './roff.ts';

const CONNECTORS: Record<string, { name: string; options: Options }[]> = { pull: SOURCES, push: SINKS };

const GRAMMAR = [
  'A recipe is a YAML file with one list of steps. If the first step is a source (pull or message.receive), the others run for each record, all at once. Otherwise the recipe is a job: its steps run once, and its outputs are printed as one JSON line.',
  'A step is written "TYPE: main option", "TYPE: {options}" or "type: TYPE", with further options beside it. onError, on_error and on-error are the same key. Text may hold ${EXPR}. Relative paths start from the folder of the recipe.',
  'schema/recipe.schema.json in the package gives editors completion and checking.',
];

const shown = ({ title, text }: Sample): string[] => [paragraph(`${title}:`), example(text)];

function keys(options: Options): string[] {
  return Object.entries(options).map(([name, option]) => {
    const { argument = 'true|false', help } = describeOption(option);
    const sentences = [
      help,
      option.main && 'The main option.',
      option.required && 'Required.',
      option.aliases && `Also: ${option.aliases.join(', ')}.`,
    ];
    return entry(`${bold(name)}: ${italic(argument)}`, sentences.filter(Boolean).join(' '));
  });
}

function keysByConnector(options: Options, connectors: { name: string; options: Options }[]): string[] {
  const isForAll = ([name]: [string, Option]): boolean => !connectors.some((connector) => name in connector.options);
  return [
    ...keys(Object.fromEntries(Object.entries(options).filter(isForAll))),
    ...Object.entries(connectorGroups(connectors)).flatMap(([heading, group]) => [
      paragraph(`${heading}:`),
      '.RS 4',
      ...keys(group),
      '.RE',
    ]),
  ];
}

export function recipePage(): Page {
  const stepTypes = Object.entries(STEPS).flatMap(([type, { aliases = [], summary, options }]) => [
    subheading([type, ...aliases].join(', ')),
    paragraph(summary),
    ...(CONNECTORS[type] ? keysByConnector(options, CONNECTORS[type]) : keys(options)),
  ]);
  return page(['pipeline-recipe'], 5, 'The format of recipes and their tests.', {
    DESCRIPTION: [...GRAMMAR.map(paragraph), ...[STREAM_SAMPLE, JOB_SAMPLE].flatMap(shown)],
    'TOP LEVEL': [
      ...keys(recipeOptions),
      subheading('An input'),
      ...keys(inputOptions),
      subheading('An output'),
      ...keys(outputOptions),
    ],
    'OPTIONS OF EVERY STEP': [
      ...keys(placementOptions),
      subheading('Policies, which may also stand under defaults'),
      ...keys(defaultableOptions),
      subheading('Batches'),
      ...keys(batchOptions),
    ],
    'STEP TYPES': stepTypes,
    TESTS: [
      paragraph('NAME.test.yml holds a list of cases for NAME.yml under "cases". A case has:'),
      ...keys(caseOptions),
      ...shown(TEST_SAMPLE),
    ],
    'SEE ALSO': [references(['pipeline.1', 'pipeline-run.1', 'pipeline-check.1', 'pipeline-test.1'])],
  });
}
