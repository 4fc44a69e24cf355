#!/usr/bin/env node
require('./launch.js').main(['pull', ...process.argv.slice(2)]);
