#!/bin/sh
set -e
# A global install from git runs this without the build tools.
[ -d node_modules/esbuild ] || npm ci --global=false --ignore-scripts --include=dev --prefix . >&2
node scripts/build.js
