import { existsSync, readFileSync } from 'node:fs';
import { createSecureContext, rootCertificates } from 'node:tls';
import { setFlagsFromString } from 'node:v8';
import type { Dispatcher } from 'undici';
// The package's index also loads fetch, WebSocket and mocks, which adds 45 ms. Only a proxy needs it.
import Agent from 'undici/lib/dispatcher/agent.js';
import { Failure } from '../../core/errors.ts';

// Otherwise V8 optimizes undici's parser during the first answer, and a short run waits 70 ms for that at its exit.
setFlagsFromString('--wasm-tiering-budget=200000000');

/** Node's own is among them, because naming any authority replaces those that Node has loaded. */
const AUTHORITY_VARIABLES = ['CURL_CA_BUNDLE', 'SSL_CERT_FILE', 'NODE_EXTRA_CA_CERTS'];
const dispatchers = new Map<string | undefined, Dispatcher>();

/** The connection pool for an origin. `ca` is PEM text. */
export function dispatcherFor(origin: string, ca = ''): Dispatcher {
  const authority = origin.startsWith('https:') ? ca : undefined;
  let dispatcher = dispatchers.get(authority);
  if (!dispatcher) {
    const tls = authority === undefined ? undefined : trusting(authority);
    const [httpProxy, httpsProxy] = ['http_proxy', 'https_proxy'].map(proxyIn);
    dispatcher = (authority === undefined ? httpProxy : httpsProxy)
      ? new (require('undici') as typeof import('undici')).EnvHttpProxyAgent({
          httpProxy,
          httpsProxy,
          proxyTunnel: false,
          connect: tls,
          requestTls: tls,
        })
      : new Agent({ connect: tls });
    dispatchers.set(authority, dispatcher);
  }
  return dispatcher;
}

function trusting(ca: string): object | undefined {
  const files = AUTHORITY_VARIABLES.map((name) => process.env[name] ?? '').filter(existsSync);
  const added = [ca, ...files.map((file) => readFileSync(file, 'utf8'))].filter(Boolean);
  return added.length > 0 ? { secureContext: createSecureContext({ ca: [...rootCertificates, ...added] }) } : undefined;
}

/** As in curl, the scheme may be left out. */
function proxyIn(variable: string): string {
  const proxy = process.env[variable] ?? process.env[variable.toUpperCase()] ?? '';
  const url = proxy === '' || proxy.includes('://') ? proxy : `http://${proxy}`;
  if (url === '' || URL.canParse(url)) return url;
  throw new Failure('proxy', `$${variable} is not a URL. Write it as http://HOST:PORT.`, { fatal: true });
}
