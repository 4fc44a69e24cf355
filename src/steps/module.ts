import { resolve } from 'node:path';
import { inFolder } from '../core/files.ts';
import { text } from '../core/option-types.ts';
import { parse } from '../json/values.ts';
import { defineStep } from './step.ts';

export const moduleStep = defineStep({
  summary: "Call a module's default export, (record, {signal}) => result.",
  options: { file: text({ main: true, required: true, argument: 'FILE', help: 'A JavaScript module.' }) },
  async create({ file }, { folder, place, locate, isRemote }) {
    const { loadFunction, performModule } = await import('../connectors/module/load.ts');
    const path = inFolder(folder, file);
    const action = isRemote ? undefined : await loadFunction(path, place);
    const absolute = resolve(path);
    return {
      kind: 'call',
      render: (item) => ({ file: absolute, record: item.text }),
      call: locate('module', (request: { file: string; record: string }, attempt) =>
        performModule(request, attempt, action),
      ),
      preview: ({ record }: { record: string }) => ({ module: file, record: parse(record) }),
    };
  },
});
