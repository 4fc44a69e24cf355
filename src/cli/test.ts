import { existsSync } from 'node:fs';
import { UsageError } from '../core/errors.ts';
import { limitOptions } from '../core/limits.ts';
import { printable } from '../core/text.ts';
import type { CommandDefinition } from './command.ts';
import { print } from './print.ts';
import { STREAM_SAMPLE, TEST_SAMPLE } from './samples.ts';
import { stopOptions } from './shared-options.ts';

export const testCommand: CommandDefinition = {
  name: 'test',
  arguments: '<RECIPE...>',
  summary: 'Run the cases in NAME.test.yml against NAME.yml.',
  description:
    'Cases give the input records and stand-ins for the calls, so no network is needed and nothing is sent. It exits 1 if a case fails.',
  groups: { Running: { deadline: stopOptions.deadline }, Limits: limitOptions },
  examples: ['pipeline test sync.yml', 'pipeline test recipes/*.test.yml'],
  samples: [STREAM_SAMPLE, TEST_SAMPLE],
  async run({ words }) {
    const { loadCases, runCase } = await import('../jobs/recipe-test.ts');
    const counts = { passed: 0, failed: 0 };
    for (const recipe of new Set(words.map((word) => word.replace(/\.test(?=\.ya?ml$)/, '')))) {
      const file = recipe.replace(/(\.ya?ml)?$/, (extension) => `.test${extension || '.yml'}`);
      if (!existsSync(file)) throw new UsageError(`${recipe} has no cases. Write them in ${file}.`);
      for (const [index, testCase] of loadCases(file).entries()) {
        const problems = await runCase(recipe, testCase);
        const title = `${testCase.name ?? `case ${index + 1}`} (${testCase.place.replace(/:\d+$/, '')})`;
        counts[problems.length === 0 ? 'passed' : 'failed']++;
        await print(
          `${[`${problems.length === 0 ? 'ok  ' : 'FAIL'} ${title}`, ...problems.map((line) => `     ${line}`)].map(printable).join('\n')}\n`,
        );
      }
    }
    await print(`${counts.passed} passed, ${counts.failed} failed\n`);
    return counts.failed > 0 ? 1 : 0;
  },
};
