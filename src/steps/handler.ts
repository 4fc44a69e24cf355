import { structure } from '../core/option-types.ts';
import type { Setting } from '../core/options.ts';
import { mappingAt } from '../core/options.ts';
import { parse } from '../json/values.ts';
import { defineStep, type StepDefinition } from './step.ts';

/** A step type that a recipe adds with `handlers:`. Its file is needed only where its steps run. */
export function handlerStep(name: string, path: string, { place }: Setting): StepDefinition {
  return defineStep({
    summary: `The handler ${path}.`,
    rest: 'options',
    options: {
      options: structure({ help: "The step's own keys." }),
      value: structure({ main: true, help: 'What TYPE: VALUE gives.' }),
    },
    async create({ options, value }, { language, locate, isRemote }) {
      const { loadFunction, handlerPerformer } = await import('../connectors/module/load.ts');
      const fill = language.structure(mappingAt(place, value ? [['value', value]] : [], options?.entries ?? []));
      return {
        kind: 'call',
        render: (item) => ({ options: parse(fill(item)), record: item.value }),
        call: locate(name, handlerPerformer(isRemote ? () => undefined : await loadFunction(path, place))),
        preview: (request: object) => request,
      };
    },
  });
}
