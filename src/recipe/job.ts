import { toFailure } from '../core/errors.ts';
import { withLazyVariables } from '../expr/runtime.ts';
import type { Flow } from '../steps/step.ts';
import { compileFlow } from './compile.ts';
import type { Environment } from './environment.ts';
import { languageOf } from './step-options.ts';

/** The steps of a recipe without a source, ending in its outputs. */
export async function compileJob(environment: Environment): Promise<Flow> {
  const { steps, outputs } = environment.recipe;
  const flow = await compileFlow({ value: [], place: steps[0].place, items: steps }, environment);
  if (!outputs) return flow;
  const fill = languageOf(environment, 'outputs').structure(outputs);
  return {
    writes: [],
    replaces: true,
    async run(item, frame) {
      const results = (await flow.run(item, frame)).map(async (last) => {
        const text = await withLazyVariables(() => fill(last)).catch((error) => {
          throw toFailure(error).at('outputs', outputs.place);
        });
        return last.with({ text, result: text, sent: false });
      });
      return Promise.all(results);
    },
  };
}
