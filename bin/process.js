#!/usr/bin/env node
require('./launch.js').main(['process', ...process.argv.slice(2)]);
