import { unescape as percentDecoded } from 'node:querystring';
import { rootCertificates } from 'node:tls';
import { UsageError } from '../../core/errors.ts';
import { rememberSecret } from '../../core/secrets.ts';
import { readCertificates } from '../authorities.ts';

const LOOPBACK = /^(?:localhost|127(?:\.\d+){3}|\[::1\])$/i;

export interface Server {
  url: string;
  requireTLS?: true;
  tls?: { ca: string[] };
}

/** How to reach the mail server, as options of nodemailer. */
export function serverOf(url: string | undefined, cacert: string | undefined, place: string): Server {
  if (!url || !/^smtps?:\/\//.test(url))
    throw new UsageError('mail.send needs a server. Set $SMTP_URL to smtp://user:password@host:587.', place);
  const parsed = URL.parse(url);
  // A later @ means that a part of the password would be taken for the host.
  if (!parsed?.hostname || `${parsed.pathname}${parsed.search}${parsed.hash}`.includes('@'))
    throw new UsageError('the mail server is not a valid URL. Percent-encode / ? and # in its password.', place);
  rememberSecret(percentDecoded(parsed.password));
  return {
    url,
    // Otherwise anyone on the way could strip the offer of STARTTLS, and read the password.
    ...(parsed.password && !LOOPBACK.test(parsed.hostname) && { requireTLS: true }),
    ...(cacert && { tls: { ca: [...rootCertificates, readCertificates(cacert, place)] } }),
  };
}
