import { execFileSync } from 'node:child_process';
import { mkdtempSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

/** A new folder with a private authority, ca.pem, and its certificate for 127.0.0.1, server.pem and server.key. */
export function makeCertificates() {
  const folder = mkdtempSync(join(tmpdir(), 'pipeline-tls-'));
  const request = 'openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 2';
  const script = `${request} -subj /CN=authority -keyout ca.key -out ca.pem &&
    ${request} -subj /CN=server -CA ca.pem -CAkey ca.key -keyout server.key -out server.pem \
      -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:false`;
  execFileSync('sh', ['-c', script], { cwd: folder, stdio: 'ignore' });
  return folder;
}
