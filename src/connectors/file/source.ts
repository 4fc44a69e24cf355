import { statSync } from 'node:fs';
import { UsageError } from '../../core/errors.ts';
import type { Setting } from '../../core/options.ts';
import type { Source } from '../../engine/contracts.ts';
import type { Site } from '../connector.ts';
import { emitAll } from '../emit.ts';
import { StdinSource } from '../stdio/stdin-source.ts';
import type { FileSourceOptions } from './index.ts';

export async function openFiles(targets: Setting[], options: FileSourceOptions, site: Site): Promise<Source> {
  const { run, folder } = site;
  const patterns = targets.map((target) => site.language.template(target).fill(site.blank));
  const stdin = patterns.includes('-') ? new StdinSource(options, run) : undefined;
  if (options.state || options.follow) {
    if (stdin)
      throw new UsageError(
        `${options.state ? 'state' : 'follow'} needs a file. Stdin cannot be read again.`,
        site.place,
      );
    return new (await import('./incremental.ts')).IncrementalSource(patterns, options, site);
  }
  if (stdin && patterns.length === 1) return stdin;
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
        await (path === '-' ? stdin?.read(outlet) : emitAll(readFile(path, options, outlet.closed, follow), outlet));
        before += sizes[index];
      }
      return undefined;
    },
    close: async () => stdin?.close(),
  };
}
