#!/usr/bin/env node
require('./launch.js').main(['msg', ...process.argv.slice(2)]);
