// Writes man/, schema/ and the list of man pages in package.json from the option declarations.
import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname } from 'node:path';
import { build } from 'esbuild';

// Node 20 does not run TypeScript, so the generators are bundled first, in memory.
const { outputFiles } = await build({
  entryPoints: ['scripts/generated/files.ts'],
  bundle: true,
  packages: 'external',
  platform: 'node',
  write: false,
});
const bundle = {};
new Function('module', 'require', outputFiles[0].text)(bundle, createRequire(import.meta.url));
const files = bundle.exports.generatedFiles();

rmSync('man', { recursive: true, force: true });
for (const [path, text] of files) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, text);
}
