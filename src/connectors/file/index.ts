import { text, toggle } from '../../core/option-types.ts';
import type { Values } from '../../core/options.ts';
import { readOptions, writeOptions } from '../../formats/options.ts';
import { defineSink, defineSource } from '../connector.ts';

export const stateOption = text({
  argument: 'FILE',
  help: 'Go on from where the last run stopped. It advances only past delivered records, so after a crash the last few may come again.',
});

const sourceOptions = {
  ...readOptions,
  follow: toggle({ help: 'Keep reading as the file grows, across rotation. Starts at the end unless it has a state.' }),
  state: stateOption,
};
export type FileSourceOptions = Values<typeof sourceOptions>;

export const fileSource = defineSource({
  name: 'files and stdin',
  options: sourceOptions,
  accepts: () => true,
  open: async (targets, options, site) => (await import('./source.ts')).openFiles(targets, options, site),
});

const sinkOptions = {
  ...writeOptions,
  append: toggle({ help: 'Add to the file instead of replacing it.' }),
  sync: toggle({ help: 'Write in place and sync each batch, as is done when the source uses its records up.' }),
  overwrite: toggle({ help: 'Replace the file even when the source uses its records up, or the input is empty.' }),
};
export type FileSinkOptions = Values<typeof sinkOptions>;

export const fileSink = defineSink({
  name: 'files and stdout',
  options: sinkOptions,
  accepts: () => true,
  async open(target, options, site) {
    const template = site.language.template(target);
    const isFixed = site.language.isConstantStructure(target);
    if (isFixed && ['-', '/dev/stdout'].includes(template.fill(site.blank))) {
      return { kind: 'sink', sink: new (await import('../stdio/stdout-sink.ts')).StdoutSink(options, site) };
    }
    const sink = new (await import('./sink.ts')).FileSink(template, isFixed, options, site);
    return { kind: 'sink', sink, target: sink.pathOf };
  },
});
