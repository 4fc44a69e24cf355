import { unescape as percentDecoded } from 'node:querystring';

const MASK = '***';
const SECRET_WORDS = 'token|secret|passw(?:or)?d|passphrase|credentials?|authorization|cookie|signature|api[-_]?key';
const SECRET_NAME = new RegExp(`${SECRET_WORDS}|(?:^|[-_])(?:key|auth|pass|sig|jwt)$`, 'i');

/** Each captures what to keep, then the secret. */
const SECRET_SPELLINGS = [
  /(:\/\/[^\s:/@]{0,200}:)([^\s/]{1,500})(?=@)/g,
  /(:\/\/)([^\s:/@]{20,500})(?=@)/g,
  /(\b(?:Bearer|Basic) +)([\w.~+/=-]{6,})/g,
  /(\s(?:-u|--user) +['"]?[^\s:]{1,200}:)([^\s'"]+)/g,
  new RegExp(`((?:${SECRET_WORDS})"?(?:=|: ?)['"]?(?:token )?)(?!Bearer |Basic )([^\\s&'",;}]{6,})`, 'gi'),
  new RegExp(`([?&](?:[\\w-]{0,40}(?:${SECRET_WORDS})|key|auth|sig)=|--(?:${SECRET_WORDS}) +)([^\\s&'"]+)`, 'gi'),
];

/** Shorter values would mask ordinary words. */
const SHORTEST_SECRET = 4;
const known = new Set<string>();
let environmentRead = false;

export function isSecretName(name: string): boolean {
  return SECRET_NAME.test(name);
}

/** Keeps a value out of everything that `redact` sees from now on. */
export function rememberSecret(value: string): void {
  if (value.length >= SHORTEST_SECRET) known.add(value);
}

/** The passwords and tokens that a URL, header, command or recipe spells out. */
export function secretsIn(text: string): string[] {
  return SECRET_SPELLINGS.flatMap((spelling) => [...text.matchAll(spelling)].map((match) => match[2])).filter(
    (secret) => !secret.includes('$') || !/^\$|\$\{/.test(secret),
  );
}

/** The secrets in a rendered request or command, in each spelling that an answer might echo. */
export function secretsOf(data: unknown, name = ''): string[] {
  if (typeof data === 'object' && data) return Object.entries(data).flatMap(([key, value]) => secretsOf(value, key));
  if (typeof data !== 'string') return [];
  const [, user, password = ''] = /^\w+:\/\/([^/?#:]*)(?::([^/?#]*))?@/.exec(data) ?? [];
  return [
    // The parts of "Bearer x" and of "a=x; b=y".
    ...(isSecretName(name) ? [data, ...data.split(/^\w+ |(?:^|; ?)[\w.-]+=/)] : []),
    ...(user === undefined ? [] : [basicCredentials(user, password), percentDecoded(password || user)]),
    ...secretsIn(data.slice(0, 10_000)),
  ].filter((secret) => secret.length >= SHORTEST_SECRET);
}

export function basicCredentials(username: string, password: string): string {
  return Buffer.from(`${percentDecoded(username)}:${percentDecoded(password)}`).toString('base64');
}

/** Longest first, so that none is left half replaced. */
export function knownSecrets(): string[] {
  if (!environmentRead) {
    environmentRead = true;
    for (const [name, value = ''] of Object.entries(process.env)) {
      if (isSecretName(name) && !/^(true|false|\/.*)$/i.test(value)) rememberSecret(value);
      else if (value.includes('://')) secretsIn(value).forEach(rememberSecret);
    }
  }
  return [...known].sort((a, b) => b.length - a.length);
}

/** Masks the values that are known to be secret. `also` are those of one request, which an answer may echo. */
export function mask(text: string, also: string[] = []): string {
  let masked = text;
  for (const secret of [...also.filter((value) => value.length >= SHORTEST_SECRET), ...knownSecrets()]) {
    masked = masked.replaceAll(secret, MASK).replaceAll(encodeURIComponent(secret.toWellFormed()), MASK);
  }
  return masked;
}

/** Masks those, and whatever else is spelled like a secret. */
export function redact(text: string, also: string[] = []): string {
  return SECRET_SPELLINGS.reduce(
    (result, spelling) => result.replace(spelling, (all, kept, secret) => (secret[0] === '$' ? all : kept + MASK)),
    mask(text, also),
  );
}

/** A URL for messages: without credentials. */
export function shownUrl(url: string): string {
  return url.replace(/^([^/?#]*\/\/)[^/?#]*@/, '$1');
}
