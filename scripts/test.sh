#!/bin/sh
# Sets up what the tests need and runs every check. Arguments go to vitest, and then only the tests run.
set -e
cd "$(dirname "$0")/.."

[ -d node_modules/vitest ] || npm ci

missing=
[ -x /usr/lib/rabbitmq/bin/rabbitmq-server ] || missing="$missing rabbitmq-server"
command -v amqp-publish >/dev/null || missing="$missing amqp-tools"
/usr/bin/python3 -c 'import pika' 2>/dev/null || missing="$missing python3-pika"
for program in jq mandoc openssl git zsh fish; do
  command -v $program >/dev/null || missing="$missing $program"
done

if [ -n "$missing" ]; then
  as_root=
  [ "$(id -u)" = 0 ] || as_root="sudo -n"
  if command -v apt-get >/dev/null && $as_root true 2>/dev/null; then
    echo "Installing with apt, for the tests:$missing" >&2
    $as_root apt-get update -qq
    $as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq $missing >/dev/null
  else
    echo "*** The tests that need$missing are SKIPPED. To run them: sudo apt-get install$missing" >&2
    [ -z "$CI" ] || exit 1
  fi
fi

node scripts/build.js
if [ $# = 0 ]; then
  npm run --silent lint
  npm run --silent typecheck
fi
exec npx vitest run "$@"
