import { copyFileSync, readFileSync, writeFileSync } from 'node:fs';
import { build } from 'esbuild';
import { noticesOf } from './notices.js';

// Run-time dependencies stay outside the bundle, so that each is read only by the commands that use it.
const { dependencies } = JSON.parse(readFileSync('package.json', 'utf8'));

const { metafile } = await build({
  entryPoints: { main: 'src/cli/main.ts', thread: 'src/fuse/thread.ts' },
  outdir: 'dist',
  // CommonJS starts about 10 ms sooner than an ES module.
  format: 'cjs',
  outExtension: { '.js': '.cjs' },
  bundle: true,
  platform: 'node',
  target: 'node20.19',
  minifyWhitespace: true,
  minifySyntax: true,
  external: Object.keys(dependencies),
  metafile: true,
  logLevel: 'warning',
});
copyFileSync('src/core/handler.ts', 'dist/handler.d.ts');
writeFileSync('dist/THIRD-PARTY-NOTICES.txt', noticesOf(metafile));
