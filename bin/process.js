#!/usr/bin/env node
require('../dist/main.cjs').main(['process', ...process.argv.slice(2)]);
