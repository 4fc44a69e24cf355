// Loads the bundle with the bytecode that the build saved, which shortens start-up. V8 ignores bytecode
// from another version of itself.
const { readFileSync } = require('node:fs');
const { join } = require('node:path');
const { Script } = require('node:vm');

const dist = join(__dirname, '../dist');
const filename = join(dist, 'main.js');
const script = new Script(readFileSync(filename, 'latin1'), {
  filename,
  cachedData: readFileSync(join(dist, 'main.bytecode')),
});
const bundle = {};
script.runInThisContext()(bundle, require, dist, (specifier) => import(specifier));

module.exports = { main: bundle.exports.main, script };
