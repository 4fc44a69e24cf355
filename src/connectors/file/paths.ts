import { existsSync, readdirSync } from 'node:fs';
import { basename, dirname, isAbsolute } from 'node:path';
import { Failure } from '../../core/errors.ts';
import { inFolder } from '../../core/files.ts';
import { didYouMean } from '../../core/nearest.ts';

/** The files that names and globs stand for, each glob's in natural order. Fails before any of them is read. */
export async function expandPaths(patterns: string[], folder: string): Promise<string[]> {
  const paths: string[] = [];
  for (const pattern of patterns) {
    const path = pattern === '-' ? pattern : inFolder(folder, pattern);
    if (path === '-' || existsSync(path)) {
      paths.push(path);
    } else if (/[*?[{]/.test(pattern)) {
      const { glob } = await import('tinyglobby');
      const found = await glob(pattern, { cwd: folder, absolute: isAbsolute(pattern), expandDirectories: false });
      if (found.length === 0) throw new Failure('file', `no file matches ${path}`);
      for (const match of found.sort(new Intl.Collator('en', { numeric: true }).compare))
        paths.push(inFolder(folder, match));
    } else {
      const neighbours = existsSync(dirname(path)) ? readdirSync(dirname(path)) : [];
      throw new Failure('file', `cannot read ${path}: no such file.${didYouMean(basename(path), neighbours)}`);
    }
  }
  return paths;
}
