import type { Performer } from '../connectors/connector.ts';
import { Failure, isTransientStatus, UsageError } from '../core/errors.ts';
import { didYouMean } from '../core/nearest.ts';
import { listOf, structure, text } from '../core/option-types.ts';
import { parseMapping, type Setting, type Values } from '../core/options.ts';
import { Run } from '../engine/run.ts';
import { identity, isObject, type Json, parse, stringify } from '../json/values.ts';
import type { Hooks } from '../recipe/environment.ts';
import { loadRecipe } from '../recipe/load.ts';
import { planRecipe } from '../recipe/plan.ts';
import { parseYaml, readRecipeText } from '../recipe/yaml.ts';

export const caseOptions = {
  name: text({ help: 'What the case shows.' }),
  inputs: structure({ help: "The recipe's inputs, by name." }),
  records: structure({ aliases: ['input'], help: 'The records that stand in for the source.' }),
  calls: structure({
    help: 'Stand-ins by step name, label, "as" or type: a result, {error, status}, or {results: [...]} for one call after another.',
  }),
  output: structure({
    aliases: ['expect', 'outputs'],
    help: 'The records that must be printed or delivered, in order. For a job, its outputs.',
  }),
  sent: structure({
    help: 'The records that one sink must get, by its name, label or type. "dead-letter" is one too.',
  }),
  error: text({ help: 'Words of the message with which the run must fail.' }),
};
export type TestCase = Values<typeof caseOptions> & { place: string };

const fileOptions = { cases: structure({ required: true, aliases: ['tests'], help: 'The list of cases.' }) };
const DEAD_LETTER = 'dead-letter';

export function loadCases(path: string): TestCase[] {
  const root = parseYaml(readRecipeText(path), path);
  const cases = listOf(root.items ? root : parseMapping(fileOptions, root, 'a test file').cases);
  if (cases.length === 0) throw new UsageError('there are no cases here.', root.place);
  return cases.map((setting) => {
    const testCase = parseMapping(caseOptions, setting, 'a case');
    if (!testCase.output && !testCase.sent && !testCase.error)
      throw new UsageError(
        'a case must state output, sent or error. For a run that succeeds and gives nothing, write "output: []".',
        setting.place,
      );
    return { ...testCase, place: setting.place };
  });
}

/** Runs a case with stand-ins for everything outside. Returns what went wrong, as lines. */
export async function runCase(recipePath: string, testCase: TestCase): Promise<string[]> {
  const standIns = testCase.calls?.entries ?? new Map<string, Setting>();
  const stepNames = new Set<string>();
  const delivered: { names: string[]; record: Json }[] = [];
  const hooks: Hooks = {
    records: testCase.records ? listOf(testCase.records).map(({ value }) => stringify(value) ?? 'null') : [],
    capture: (names, record) => void delivered.push({ names, record }),
    standIn(names, isHarmless) {
      for (const name of names) stepNames.add(name);
      const setting = names.map((name) => standIns.get(name)).find(Boolean);
      if (setting || isHarmless) return setting && standInFor(setting);
      return () =>
        Promise.reject(
          new Failure('test', `this call has no stand-in. Add "${names[0]}" under calls.`, { fatal: true }),
        );
    },
  };
  const run = new Run();
  run.dryRun = true;
  const inputs = [...(testCase.inputs?.entries ?? [])].map(([name, { value }]) => [name, value] as const);
  const recipe = loadRecipe(recipePath);
  const { plan } = await planRecipe(recipe, new Map(inputs), run, hooks);
  for (const [name, { keyPlace }] of [...standIns, ...(testCase.sent?.entries ?? [])]) {
    if (!stepNames.has(name))
      throw new UsageError(`the recipe has no step "${name}".${didYouMean(name, stepNames)}`, keyPlace);
  }
  const ending = await run.execute(plan);
  const message = ending.kind === 'failed' ? ending.failure.describe() : undefined;
  if (message !== undefined && !(testCase.error && message.includes(testCase.error)))
    return [`the run failed: ${message}`];
  if (message === undefined && testCase.error)
    return [`the run should have failed with "${testCase.error}", but it succeeded.`];
  const recordsTo = (takes: (names: string[]) => boolean): unknown[] =>
    delivered
      .filter(({ names }) => takes(names))
      .map(({ names, record }) => (names.includes(DEAD_LETTER) ? failedRecordOf(record) : parse(record)));
  // Only stdout has no name.
  const isOutput = (names: string[]): boolean => (recipe.outputs ? names.length === 0 : !names.includes(DEAD_LETTER));
  return [
    ...(testCase.output ? difference('output', testCase.output, recordsTo(isOutput)) : []),
    ...[...(testCase.sent?.entries ?? [])].flatMap(([name, expected]) =>
      difference(
        name,
        expected,
        recordsTo((names) => names.includes(name)),
      ),
    ),
  ];
}

function failedRecordOf(letter: Json): unknown {
  return (parse(letter) as { record?: unknown }).record;
}

function standInFor(setting: Setting): Performer<unknown> {
  const answers = setting.entries?.size === 1 && setting.entries.get('results')?.items?.map(({ value }) => value);
  let calls = 0;
  return async () => {
    const answer = answers ? answers[Math.min(calls++, answers.length - 1)] : setting.value;
    const hasOnly = (...keys: string[]): boolean =>
      isObject(answer) && keys[0] in answer && Object.keys(answer).every((key) => keys.includes(key));
    if (!hasOnly('error', 'status'))
      return stringify(hasOnly('result') ? (answer as { result: unknown }).result : answer);
    const { error, status } = answer as { error: unknown; status?: number };
    throw new Failure('stand-in', String(error), {
      status,
      transient: status === undefined || status < 400 || isTransientStatus(status),
    });
  };
}

/** Key order does not count. */
function difference(what: string, setting: Setting, actual: unknown[]): string[] {
  const expected = listOf(setting).map(({ value }) => value);
  const lines = Array.from({ length: Math.max(expected.length, actual.length) }, (_, index) => {
    const [wanted, found] = [expected, actual].map((records) =>
      index < records.length ? [stringify(records[index])] : [],
    );
    const isEqual = wanted.length === found.length && identity(expected[index]) === identity(actual[index]);
    return isEqual ? [`  ${found}`] : [...wanted.map((text) => `- ${text}`), ...found.map((text) => `+ ${text}`)];
  }).flat();
  return lines.every((line) => line.startsWith(' '))
    ? []
    : [
        `${what} differs (- expected, + actual):`,
        ...lines,
        ...(actual.length === 0 ? ['There were no records, which is written [].'] : []),
      ];
}
