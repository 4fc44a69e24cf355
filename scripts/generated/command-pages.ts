import type { CommandDefinition } from '../../src/cli/command.ts';
import { COMMANDS, EXAMPLES, FAMILIES, SHORTHANDS, SUMMARY } from '../../src/cli/commands.ts';
import { describeOption, flagsOf } from '../../src/cli/flags.ts';
import { bold, entries, entry, example, italic, type Page, page, paragraph, references, subheading } from './roff.ts';

const OVERVIEW = [
  'A record is one JSON value on one line. pull reads records from a source, process changes them, and push delivers them. A recipe does the same from one YAML file. Records go to stdout, and everything for people goes to stderr.',
  'A source lets go of a record (acks the message, advances the state file) only when the record has been delivered, dead-lettered or filtered out. That also holds through a shell pipe of these commands. After a failure, a record may arrive twice.',
  `${new Intl.ListFormat('en-GB').format(SHORTHANDS)} are also installed under their own names.`,
];

const VALUES = {
  D: 'A duration: 250ms, 5s, 1min, 2h or 1d.',
  SIZE: 'Bytes, or 200KB or 16MB.',
  EXPR: 'JavaScript in which a bare name is a field, $ is the record, $meta is its origin and $env is the environment.',
  TEMPLATE: 'Text with ${EXPR} in it. Values are escaped for the command, URL, path or JSON body that they land in.',
  PATH: 'A field, with dots for nesting: customer.address.city.',
};

const EXIT_STATUSES = {
  0: 'Done, or the reader closed the pipe early.',
  1: 'The run failed.',
  2: 'Wrong usage or an invalid recipe. Nothing was read or sent.',
  3: 'The run finished, but some records were dead-lettered or returned to their queue.',
  124: 'The deadline passed.',
  '130, 143': 'Stopped by SIGINT or SIGTERM, after finishing what was in flight.',
};

const ENVIRONMENT = {
  AMQP_URL: 'The broker, where no URL is given. Without it, amqp://localhost.',
  SMTP_URL: 'The mail server of mail.send.',
  'http_proxy, https_proxy, no_proxy': 'The proxy for HTTP requests.',
  NO_COLOR: 'Keeps colour out of the progress line.',
  PIPELINE_DEBUG: 'Adds a stack trace to errors.',
  XDG_STATE_HOME: 'Journals of jobs and locks are in its folder "pipeline". By default ~/.local/state.',
  XDG_CACHE_HOME: 'Recipes from git are in its folder "pipeline". By default ~/.cache.',
};

const pageNameOf = (name: string): string => `pipeline-${name.replace(' ', '-')}`;
const namesOf = (name: string): string[] => [pageNameOf(name), ...SHORTHANDS.filter((short) => short === name)];
const listed = (commands: CommandDefinition[]): string[] =>
  commands.map(({ name, summary }) => entry(references([`${pageNameOf(name)}.1`]), summary));

export function commandPages(): Page[] {
  return [programPage(), ...Object.keys(FAMILIES).map(familyPage), ...COMMANDS.map(commandPage)];
}

function synopsis(name: string, operands: string): string[] {
  const program = SHORTHANDS.includes(name.split(' ')[0]) ? `[${bold('pipeline')}]` : bold('pipeline');
  const rest = operands.replace(/[<>]/g, '').replace(/[A-Z]+/g, italic);
  return [[program, name && bold(name), rest].filter(Boolean).join(' ')];
}

function programPage(): Page {
  return page(['pipeline'], 1, SUMMARY, {
    SYNOPSIS: synopsis('', 'COMMAND [OPTION...]'),
    DESCRIPTION: OVERVIEW.map(paragraph),
    COMMANDS: listed(COMMANDS),
    OPTIONS: entries({ '-h, --help': 'Print the help, also after a command.', '-V, --version': 'Print the version.' }),
    VALUES: entries(VALUES),
    ENVIRONMENT: entries(ENVIRONMENT),
    'EXIT STATUS': entries(EXIT_STATUSES),
    EXAMPLES: EXAMPLES.map(example),
    'SEE ALSO': [references(['pipeline-recipe.5'])],
  });
}

function familyPage(family: string): Page {
  const members = COMMANDS.filter(({ name }) => name.startsWith(`${family} `));
  return page(namesOf(family), 1, FAMILIES[family], {
    SYNOPSIS: synopsis(family, 'COMMAND [OPTION...]'),
    COMMANDS: listed(members),
    EXAMPLES: members.map(({ examples }) => example(examples[0])),
    'SEE ALSO': [references(['pipeline.1'])],
  });
}

function commandPage(command: CommandDefinition): Page {
  const { name, summary, description, examples } = command;
  const options = flagsOf(command).flatMap(({ heading, flag, option }, index, all) => {
    const { argument, help } = describeOption(option);
    const term = [option.short && `${bold(`-${option.short}`)},`, bold(flag), argument && italic(argument)];
    return [
      ...(heading === all[index - 1]?.heading ? [] : [subheading(heading)]),
      entry(term.filter(Boolean).join(' '), help),
    ];
  });
  return page(namesOf(name), 1, summary, {
    SYNOPSIS: synopsis(name, `${options.length > 0 ? '[OPTION...] ' : ''}${command.arguments}`.trim()),
    DESCRIPTION: [paragraph([summary, description].filter(Boolean).join(' '))],
    OPTIONS: options,
    EXAMPLES: examples.map(example),
    'SEE ALSO': [
      `${references(['pipeline.1'])} for values, the environment and exit statuses`,
      ...(/RECIPE|DIR/.test(command.arguments) ? [`.br\n${references(['pipeline-recipe.5'])}`] : []),
    ],
  });
}
