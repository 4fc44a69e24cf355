#!/usr/bin/env node
require('../dist/main.cjs').main(['push', ...process.argv.slice(2)]);
