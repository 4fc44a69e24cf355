import { execSync } from 'node:child_process';
import { copyFileSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { build } from 'esbuild';
import { noticesOf } from './notices.js';

// Run-time dependencies stay outside the bundle, so that each is read only by the commands that use it.
const { dependencies, man } = JSON.parse(readFileSync('package.json', 'utf8'));

const { metafile, outputFiles } = await build({
  entryPoints: { main: 'src/cli/main.ts', thread: 'src/cli/thread.ts' },
  outdir: 'dist',
  // CommonJS starts about 10 ms sooner than an ES module.
  format: 'cjs',
  bundle: true,
  platform: 'node',
  target: 'node20.19',
  minifyWhitespace: true,
  minifySyntax: true,
  external: Object.keys(dependencies),
  metafile: true,
  write: false,
  logLevel: 'warning',
});
const [main, thread] = outputFiles.map(({ text }) => text);

rmSync('dist', { recursive: true, force: true });
mkdirSync('dist/man', { recursive: true });
// A script that starts from bytecode cannot use import() itself, so bin/launch.js hands it one.
const script = main
  .replace(/\bimport\((?=["`])/g, 'importModule(')
  .replace(/[^\0-\x7f]/g, (sign) => `\\u${sign.charCodeAt(0).toString(16).padStart(4, '0')}`);
writeFileSync('dist/main.js', `(function (module, require, __dirname, importModule) {"use strict";${script}\n})`);
writeFileSync('dist/thread.cjs', thread);
copyFileSync('src/core/handler.ts', 'dist/handler.d.ts');
// So that `man pull` works too. A package can hold no links.
for (const page of man.filter((path) => path.startsWith('dist/')))
  copyFileSync(page.replace('dist/man/', 'man/pipeline-'), page);
writeFileSync('dist/THIRD-PARTY-NOTICES.txt', noticesOf(metafile));
writeFileSync('dist/main.bytecode', '');
execSync(`echo '{"a":{"b":1},"c":"x"}' | "${process.execPath}" scripts/warm-up.cjs | cat`);
