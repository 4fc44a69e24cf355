// Runs a typical command, and saves the bytecode of the functions that it needed.
const { writeFileSync } = require('node:fs');
const { main, script } = require('../bin/launch.js');

process.on('exit', () => writeFileSync('dist/main.bytecode', script.createCachedData()));
main(['process', '--filter', 'a.b > 0 && c == "x"', '--set', 'd=a.b * 2', '--map', '{c, d}', '--limit', '5']);
