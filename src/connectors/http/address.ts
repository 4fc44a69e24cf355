import { Failure } from '../../core/errors.ts';
import { basicCredentials, shownUrl } from '../../core/secrets.ts';

interface Address {
  url: string;
  origin: string;
  path: string;
  authorization: string | undefined;
}

/** Most calls of a step go to one URL. */
let lastAddress: Address | undefined;

export function addressOf(url: string): Address {
  if (lastAddress?.url === url) return lastAddress;
  const [, site = '', rest = ''] = /^(https?:\/\/[^/?#]+)([^#]*)/i.exec(url) ?? [];
  const { origin, username = '', password = '' } = URL.parse(site) ?? {};
  if (!origin) throw new Failure('url', `"${shownUrl(url)}" is not an http or https URL.`);
  const path = (rest[0] === '/' ? rest : `/${rest}`).replace(/[^!-~]+/g, (text) =>
    encodeURIComponent(text.toWellFormed()),
  );
  const authorization = username || password ? `Basic ${basicCredentials(username, password)}` : undefined;
  lastAddress = { url, origin, path, authorization };
  return lastAddress;
}
