import { describe, it } from 'vitest';
import { sandbox } from './shell.js';

/**
 * Runs a table of `title: {run, files, input, out, status, err}`. `out` is the exact lines of stdout. `err` is what
 * stderr must contain or match; without it, stderr must be empty. A failure never shows a stack trace.
 */
export function cases(subject, table, shared = {}) {
  describe(subject, () => {
    for (const [title, own] of Object.entries(table)) {
      const { run, input, out = [], status = 0, err, env } = { ...shared, ...own };
      it(title, async ({ expect }) => {
        const box = sandbox(env);
        for (const [name, content] of Object.entries({ ...shared.files, ...own.files })) box.write(name, content);
        const result = await box.sh(run, { input });
        const stdout = [out].flat().map((line) => `${line}\n`);
        expect({ status: result.status, stdout: result.stdout }, result.stderr).toEqual({
          status,
          stdout: stdout.join(''),
        });
        if (err === undefined) expect(result.stderr).toBe('');
        for (const part of [err ?? []].flat()) expect(result.stderr).toMatch(part);
        expect(result.stderr).not.toMatch(/\n\s+at |\$\$/);
      });
    }
  });
}

/** A case that runs a recipe, with stdin as its source. */
export const recipe = (steps, rest) => ({
  run: 'pipeline run r.yml',
  ...rest,
  files: { 'r.yml': `pipeline:\n  - pull: '-'\n${steps.replace(/^/gm, '  ')}\n`, ...rest.files },
});
