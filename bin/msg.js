#!/usr/bin/env node
require('../dist/main.cjs').main(['msg', ...process.argv.slice(2)]);
