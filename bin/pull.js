#!/usr/bin/env node
require('../dist/main.cjs').main(['pull', ...process.argv.slice(2)]);
