#!/usr/bin/env node
require('./launch.js').main(['push', ...process.argv.slice(2)]);
