import { spawnSync } from 'node:child_process';
import { hash } from 'node:crypto';
import { existsSync, mkdirSync, mkdtempSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { causeOf, Failure, UsageError } from '../core/errors.ts';
import { rememberSecret, secretsIn, shownUrl } from '../core/secrets.ts';
import { cacheFolder } from './folders.ts';

/** Checks out `git+URL#REF:PATH`. Returns the recipe's file, and its address with the commit in place of the ref. */
export function checkOut(address: string): { file: string; pinned: string } {
  const [, url, ref, path] = /^git\+([^#]+)#([^:]*):(.+)$/.exec(address) ?? [];
  secretsIn(address).forEach(rememberSecret);
  if (!url || ref.startsWith('-') || path.split('/').includes('..'))
    throw new UsageError(`"${address}" is not git+URL#REF:PATH.`);
  const folder = join(cacheFolder('git'), hash('sha256', shownUrl(url)).slice(0, 16));
  const commit =
    /^[\da-f]{40,64}$/.test(ref) && existsSync(join(folder, ref)) ? ref : fetchInto(folder, url, ref || 'HEAD');
  if (!existsSync(join(folder, commit, path))) throw new UsageError(`${url} has no ${path} at ${ref || 'HEAD'}.`);
  return { file: join(folder, commit, path), pinned: `git+${url}#${commit}:${path}` };
}

function fetchInto(folder: string, url: string, ref: string): string {
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  const scratch = mkdtempSync(join(folder, 'fetch-'));
  const gitFolder = join(scratch, '.git');
  const attempt = (...words: string[]): ReturnType<typeof spawnSync> =>
    spawnSync('git', [`--git-dir=${gitFolder}`, `--work-tree=${scratch}`, ...words], {
      env: { ...process.env, GIT_TERMINAL_PROMPT: '0' },
    });
  const git = (...words: string[]): string => {
    const { error, status, stdout, stderr } = attempt(...words);
    if (status === 0) return String(stdout).trim();
    throw new Failure(
      'git',
      `cannot get ${ref} from ${url}: ${error ? `git: ${causeOf(error)}` : String(stderr).trim().split('\n')[0]}`,
    );
  };
  try {
    git('init', '--quiet');
    const isShallow = attempt('fetch', '--quiet', '--depth=1', '--', url, ref).status === 0;
    // Servers give a short commit id only as part of a branch.
    const isLookedUp = !isShallow && /^[\da-f]{4,}$/.test(ref);
    if (!isShallow) git('fetch', '--quiet', '--', url, isLookedUp ? '+refs/*:refs/all/*' : ref);
    const commit = git('rev-parse', '--verify', `${isLookedUp ? ref : 'FETCH_HEAD'}^{commit}`);
    if (existsSync(join(folder, commit))) return commit;
    git('checkout', '--quiet', commit);
    // It holds the URL, which may hold a token.
    rmSync(gitFolder, { recursive: true });
    try {
      renameSync(scratch, join(folder, commit));
    } catch (error) {
      // Another run may have been quicker.
      if (!existsSync(join(folder, commit))) throw error;
    }
    return commit;
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
}
