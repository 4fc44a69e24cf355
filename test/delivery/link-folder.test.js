import { spawnSync } from 'node:child_process';
import { describe, expect, test } from 'vitest';
import { numbered, sandbox } from '../support/shell.js';

const canUnshare = spawnSync('unshare', ['-m', 'mount', '-t', 'tmpfs', 'none', '/mnt']).status === 0;
if (!canUnshare) console.warn('SKIPPED: the tests of the link folder need root and mount namespaces');

/** Runs a script with a link folder of its own, mounted over the one that other pipes share. */
function isolated(script) {
  const box = sandbox();
  box.write('a.log', numbered(3));
  box.write(
    'script.sh',
    `F=/tmp/pipeline-0; mkdir -p -m 700 $F; mount -t tmpfs -o mode=700 none $F || exit 9
    linked() { until [ -s out ]; do sleep 0.05; done; }
    ${script}`,
  );
  return box.sh(`unshare -m sh script.sh`);
}

describe.skipIf(!canUnshare)('the link folder', () => {
  test('another user cannot connect to a link', async () => {
    const connect = `require('net').connect(process.argv[1], () => process.exit()).on('error', (e) => console.log(e.code))`;
    const { stdout } = await isolated(`
      pull a.log --follow --state s | push out & linked
      node -e "process.setuid(65534); ${connect}" $F/*.socket; kill $!; wait`);
    expect(stdout).toBe('EACCES\n');
  });

  test.each(['chmod 755', 'chown 65534'])('after %s it is not trusted', async (change) => {
    const { stdout, stderr } = await isolated(
      `${change} $F; pull a.log --state s | push; ls $F; pull a.log | push | wc -l`,
    );
    expect([stdout, stderr]).toEqual(['3\n', expect.stringContaining('only you can enter')]);
  });

  test('the sockets of killed commands do not pile up', async () => {
    const { stdout } = await isolated(`for n in 1 2 3; do
        rm -f out s; pull a.log --follow --state s | push out & linked; kill -9 $!; wait
      done
      pull a.log | push > /dev/null; ls $F`);
    expect(stdout).toBe('');
  });
});
