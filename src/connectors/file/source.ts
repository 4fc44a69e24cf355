import { statSync } from 'node:fs';
import { UsageError } from '../../core/errors.ts';
import type { Setting } from '../../core/options.ts';
import type { Source } from '../../engine/contracts.ts';
import type { Site } from '../connector.ts';
import { emitAll } from '../emit.ts';
import { pipePrefix } from '../stdio/pipe-folder.ts';
import { StdinSource } from '../stdio/stdin-source.ts';
import type { FileSourceOptions } from './index.ts';

/** A pipe under another name, as in `<(pull …)`, gets notes and links just as stdin does. */
function descriptorOf(path: string): number | undefined {
  if (path === '-') return 0;
  const number = path === '/dev/stdin' ? '0' : /^\/(?:dev|proc\/self)\/fd\/(\d+)$/.exec(path)?.[1];
  return number && pipePrefix(Number(number)) ? Number(number) : undefined;
}

export async function openFiles(targets: Setting[], options: FileSourceOptions, site: Site): Promise<Source> {
  const { run, folder } = site;
  const patterns = targets.map((target) => site.language.template(target).fill(site.blank));
  const streams = new Map<string, StdinSource>();
  for (const pattern of patterns) {
    const descriptor = descriptorOf(pattern);
    if (descriptor !== undefined) streams.set(pattern, new StdinSource(options, run, undefined, descriptor));
  }
  if (options.state || options.follow) {
    if (streams.size > 0)
      throw new UsageError(
        `${options.state ? 'state' : 'follow'} needs a file. Stdin cannot be read again.`,
        site.place,
      );
    return new (await import('./incremental.ts')).IncrementalSource(patterns, options, site);
  }
  if (streams.size === 1 && patterns.length === 1) return [...streams.values()][0];
  return {
    async read(outlet) {
      const paths = await (await import('./paths.ts')).expandPaths(patterns, folder);
      const { readFile } = await import('./read-file.ts');
      const sizes = paths.map((path) => (path === '-' ? 0 : statSync(path).size));
      const total = sizes.reduce((sum, size) => sum + size, 0);
      let before = 0;
      run.input.bytes = total;
      for (const [index, path] of paths.entries()) {
        if (outlet.closed.reason) break;
        const follow = (input: { bytesRead: number }, start = before): void => {
          if (total > 0) run.input.fractionRead = () => (start + input.bytesRead) / total;
        };
        await (streams.get(path)?.read(outlet) ?? emitAll(readFile(path, options, outlet.closed, follow), outlet));
        before += sizes[index];
      }
      return undefined;
    },
    async close() {
      await Promise.all([...streams.values()].map((stream) => stream.close()));
    },
  };
}
