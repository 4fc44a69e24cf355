import type { CommandDefinition } from './command.ts';
import { COMMANDS, FAMILIES, SHORTHANDS } from './commands.ts';
import { distinctFlagsOf, flagsOf } from './flags.ts';

/** What may be typed in one place: some words, a file's name, or anything else. */
type Completion = readonly string[] | 'file' | 'text';

interface CompletedFlag {
  long: string;
  short?: string;
  help: string;
  /** Nothing for a switch. */
  value?: Completion;
}

const PROGRAMS = ['pipeline', ...SHORTHANDS];
const HELP: CompletedFlag = { long: '--help', short: '-h', help: 'Print the help' };

const quoted = (text: string): string => `'${text.replaceAll("'", "'\\''")}'`;
const firstSentence = (text: string): string => text.replace(/\.(?: .*)?$/, '');
const fileOrText = (argument: string): Completion =>
  /FILE|DIR|SCHEMA|SOURCE|TARGET|RECIPE|CMD/.test(argument) ? 'file' : 'text';

function completedFlags(command: CommandDefinition): CompletedFlag[] {
  const flags = distinctFlagsOf(command).map(({ flag, option: { short, help, argument } }) => {
    const choices = new Set(flagsOf(command).flatMap((other) => (other.flag === flag && other.option.choices) || []));
    const value = choices.size > 0 ? [...choices] : argument ? fileOrText(argument) : undefined;
    return { long: flag, short: short && `-${short}`, help: firstSentence(help), value };
  });
  return [...flags, HELP];
}

function operandsOf({ arguments: written }: CommandDefinition): Completion {
  return written.includes('|') ? written.slice(1, -1).split('|') : fileOrText(written);
}

/** For the program ('') and each family, the words that may come next, with their summaries. */
function menus(): [parent: string, entries: [word: string, summary: string][]][] {
  return ['', ...Object.keys(FAMILIES)].map((parent) => {
    const entries = COMMANDS.flatMap(({ name, summary }): [string, string][] => {
      const [first, second] = name.split(' ');
      if (!parent) return [[first, firstSentence(FAMILIES[first] ?? summary)]];
      return first === parent ? [[second, firstSentence(summary)]] : [];
    });
    return [parent, [...new Map(entries)]];
  });
}

/** For bash and zsh: the words before the cursor as they would follow `pipeline`, each with a space after it. */
const typedSoFar = (program: string, rest: string): string =>
  `  local program=${program} typed="${rest} "
  [[ \${program##*/} == pipeline ]] || typed="\${program##*/} \${typed# }"`;

function bash(): string {
  const offer = (what: Completion): string =>
    what === 'file' ? 'compopt -o default' : what === 'text' ? ':' : `offered='${what.join(' ')}'`;
  const commands = COMMANDS.map((command) => {
    const flags = completedFlags(command);
    const values = flags.flatMap(({ long, short, value }) =>
      value ? `        ${short ? `${short}|` : ''}${long}) ${offer(value)} ;;\n` : [],
    );
    return `    '${command.name} '*)
      case $previous in
${values.join('')}        *) if [[ $current == -* ]]; then ${offer(flags.map(({ long }) => long))}; else ${offer(operandsOf(command))}; fi ;;
      esac ;;`;
  });
  return `_pipeline() {
  local current=$2 previous=$3 offered=
${typedSoFar('$1', '${COMP_WORDS[*]:1:COMP_CWORD-1}')}
  case $typed in
${menus()
  .map(([parent, entries]) => `    '${parent} ') ${offer(entries.map(([word]) => word))} ;;`)
  .join('\n')}
${commands.join('\n')}
  esac
  COMPREPLY=($(compgen -W "$offered" -- "$current"))
}
complete -F _pipeline ${PROGRAMS.join(' ')}
`;
}

function zsh(): string {
  const offer = (what: Completion): string =>
    what === 'file' ? 'file:_files' : `value:(${what === 'text' ? '' : what.join(' ')})`;
  const commands = COMMANDS.map((command) => {
    const specs = completedFlags(command).flatMap(({ long, short, help, value }) =>
      [long, short ?? []]
        .flat()
        .map((flag) => `*${flag}[${help.replace(/[[\]:\\]/g, '\\$&')}]${value ? `:${offer(value)}` : ''}`),
    );
    const lines = [...specs, `*:${offer(operandsOf(command))}`].map(quoted);
    return `    '${command.name} '*) _arguments \\\n      ${lines.join(' \\\n      ')} ;;`;
  });
  const choosing = menus().map(([parent, entries]) => {
    const described = entries.map((entry) => quoted(entry.join(':')));
    return `    '${parent} ') entries=(${described.join(' ')}); _describe command entries ;;`;
  });
  return `_pipeline() {
  local -a entries
${typedSoFar('$words[1]', '${words[2,CURRENT-1]}')}
  case $typed in
${[...choosing, ...commands].join('\n')}
  esac
}
compdef _pipeline ${PROGRAMS.join(' ')}
`;
}

function fish(): string {
  const offer = (what: Completion): string =>
    what === 'file' ? '-F' : what === 'text' ? '-f' : `-f -a '${what.join(' ')}'`;
  const rules = (name: string, pattern: string, endings: string[]): string[] =>
    PROGRAMS.filter((program) => program === 'pipeline' || program === name.split(' ')[0]).flatMap((program) =>
      endings.map((ending) => `complete -c ${program} -n "__pipeline_typed '${pattern}'" ${ending}`),
    );
  const choosing = menus().flatMap(([parent, entries]) =>
    rules(
      parent,
      parent && `${parent} `,
      entries.map(([word, summary]) => `-f -a ${word} -d ${quoted(summary)}`),
    ),
  );
  const commands = COMMANDS.flatMap((command) =>
    rules(command.name, `${command.name} *`, [
      ...(operandsOf(command) === 'file' ? [] : [offer(operandsOf(command))]),
      ...completedFlags(command).map(
        ({ long, short, help, value }) =>
          `-l ${long.slice(2)}${short ? ` -s ${short[1]}` : ''}${value ? ` -r ${offer(value)}` : ''} -d ${quoted(help)}`,
      ),
    ]),
  );
  return `function __pipeline_typed
    set -l words (commandline -opc)
    set words[1] (string replace -r '.*/' '' -- $words[1])
    test $words[1] = pipeline; and set -e words[1]
    set -l typed (string join '' -- $words' ')
    string match -q -- $argv[1] "$typed"
end
${[...choosing, ...commands].join('\n')}
`;
}

export const SCRIPTS = { bash, zsh, fish };
