import { Command, CommanderError, Option } from 'commander';
import { version } from '../../package.json';
import { UsageError } from '../core/errors.ts';
import { didYouMean } from '../core/nearest.ts';
import { type Setting, settingOf } from '../core/options.ts';
import { writeNow } from '../core/stderr.ts';
import { toJson } from '../json/text.ts';
import { parse } from '../json/values.ts';
import { type CommandDefinition, Invocation } from './command.ts';
import { COMMANDS, EXAMPLES, FAMILIES, SUMMARY } from './commands.ts';
import { describeOption, distinctFlagsOf, type Flag, flagsOf } from './flags.ts';

/** The command that the words name, with its flags. A status if help or the version was all that they asked for. */
export function parseCommandLine(words: string[]): { definition: CommandDefinition; invocation: Invocation } | number {
  const commandAt = Object.hasOwn(FAMILIES, words[0]) ? 1 : 0;
  if (words[commandAt] === 'help') return parseCommandLine([...words.toSpliced(commandAt, 1), '--help']);
  const definition = COMMANDS.find(({ name }) => name.split(' ').every((word, index) => words[index] === word));
  try {
    if (!definition) return explainCommands(words);
    return { definition, invocation: parseFlags(definition, words.slice(definition.name.split(' ').length)) };
  } catch (error) {
    if (!(error instanceof CommanderError)) throw error;
    if (error.exitCode === 0) return 0;
    const flag = error.code === 'commander.unknownOption' ? /'([^'=]*)/.exec(error.message)?.[1] : undefined;
    const flags = definition ? flagsOf(definition).map(({ flag: known }) => known) : [];
    const problem = flag
      ? `"${flag}" is not an option of ${definition?.name}.${didYouMean(flag, flags)}`
      : `${error.message.replace(/^error: |\.$/g, '')}.`;
    throw new UsageError(`${problem} See: pipeline ${definition?.name} --help`);
  }
}

function commandNamed(name: string, description: string, examples: string[]): Command {
  // Commander would ask process.stdout for its width, and merely opening that changes a shared pipe.
  const output = {
    writeOut: (text: string) => writeNow(1, text),
    outputError() {},
    getOutHelpWidth: () => 100,
    getOutHasColors: () => false,
  };
  return new Command(name)
    .description(description)
    .exitOverride()
    .configureOutput(output)
    .version(version, '-V, --version', 'Print the version.')
    .helpOption('-h, --help', 'Print this help.')
    .addHelpText('after', `\nExamples:\n${examples.map((example) => `  ${example}`).join('\n')}`);
}

function parseFlags(definition: CommandDefinition, words: string[]): Invocation {
  const { name, summary, description, examples } = definition;
  const command = commandNamed(`pipeline ${name}`, [summary, description].filter(Boolean).join('\n\n'), examples);
  command.addHelpText('after', () => closingHelp(definition));
  if (definition.arguments) command.arguments(definition.arguments);
  command.configureHelp({ visibleOptions: () => flagsOf(definition).map(optionOf) });
  const declarations = distinctFlagsOf(definition);
  const flags: [string, Setting][] = [];
  for (const declaration of declarations) {
    const { name: optionName, flag } = declaration;
    command.addOption(optionOf(declaration));
    // Events keep the order of the flags, which is the order of the steps.
    command.on(`option:${flag.slice(2)}`, (value: string | undefined) => {
      if (declarations.some((other) => other.flag === value))
        throw new UsageError(`it needs a value, and "${value}" is another flag.`, flag);
      flags.push([optionName, settingOfFlag(optionName, flag, value)]);
    });
  }
  return new Invocation(command.parse(words, { from: 'user' }).args, flags);
}

function closingHelp({ arguments: operands, samples = [] }: CommandDefinition): string {
  const files = samples.map(({ title, text }) => `\n${title}:\n${text.replace(/^/gm, '  ')}\n`);
  const recipes = /RECIPE|DIR/.test(operands) ? ', man pipeline-recipe (every key and step type)' : '';
  return `${files.join('')}\nSee also: man pipeline (expressions, $env, exit statuses)${recipes}`;
}

function optionOf({ heading, flag, option }: Flag): Option {
  const { argument, help } = describeOption(option);
  const spelling = `${option.short ? `-${option.short}, ` : ''}${flag}${argument ? ` <${argument}>` : ''}`;
  return new Option(spelling, help).helpGroup(`${heading}:`);
}

function settingOfFlag(name: string, place: string, value: string | undefined): Setting {
  if (name !== 'fallback' || value === undefined) return { value: value ?? true, place };
  const json = toJson(value);
  if (json === undefined)
    throw new UsageError(`${value} is not JSON. Text needs its quotes, as in '"unknown"'.`, place);
  return { ...settingOf(parse(json), place), isValue: true };
}

/** Help for the program or a family of commands, or the error for a name that is neither. */
function explainCommands(words: string[]): number {
  const family = Object.hasOwn(FAMILIES, words[0]) ? words[0] : undefined;
  const [word] = family ? words.slice(1) : words;
  const members = COMMANDS.filter(({ name }) => !family || name.startsWith(`${family} `));
  const title = family ? `pipeline ${family}` : 'pipeline';
  const command = commandNamed(
    title,
    family ? FAMILIES[family] : SUMMARY,
    family ? members.map(({ examples }) => examples[0]) : EXAMPLES,
  );
  const nameOf = ({ name }: CommandDefinition): string => name.slice(family ? family.length + 1 : 0);
  command.helpCommand(false).configureHelp({
    visibleCommands: () => members.map((member) => new Command(nameOf(member)).description(member.summary)),
  });
  command.usage('<command> [options]');
  if (word !== undefined && /^(?:-h|--help|-V|--version)$/.test(word)) command.parse([word], { from: 'user' });
  if (word !== undefined) {
    throw new UsageError(
      `"${word}" is not a command of ${title}.${didYouMean(
        word,
        members.map((member) => nameOf(member).split(' ')[0]),
      )} See: ${title} --help`,
    );
  }
  command.configureOutput({ writeOut: (text) => writeNow(2, text) }).outputHelp();
  return 2;
}
