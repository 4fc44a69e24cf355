/** Keeps secrets out of a journal. Each is replaced by a mark, by which a resumed job finds it again among its own. */
import { hash } from 'node:crypto';
import { knownSecrets, rememberSecret, secretsIn } from '../core/secrets.ts';
import { toJson } from '../json/text.ts';

const MARK = /«secret:[\da-f]{6}»/;
/** Stands for a value that is secret as a whole. */
export const WITHHELD = '"«secret:000000»"';
/** What a login call answers. A result that held one cannot be restored, so that call is made again. */
const ISSUED = /"(?:(?:access|refresh|id|auth|session)_?)?(?:token|password|secret|api_?key)":\s*"([^"\\]{8,})"/gi;

/** Too short to confirm a guess, and long enough to tell a few secrets apart. */
function markOf(secret: string, salt: string): string {
  return `«secret:${hash('sha256', `${salt}:${secret}`).slice(0, 6)}»`;
}

const inJson = (secret: string): string => JSON.stringify(secret).slice(1, -1);

/** `json` is any JSON text. */
export function seal(json: string, salt: string): string {
  const issued = [...json.matchAll(ISSUED)].map((match) => match[1]);
  issued.slice(0, 4).forEach(rememberSecret);
  const secrets = [...knownSecrets(), ...issued].filter((secret) => json.includes(inJson(secret)));
  return secrets.reduce((text, secret) => text.replaceAll(inJson(secret), markOf(secret, salt)), json);
}

/** Learns the secrets of a sealed text from a version of it that has them, by the words on either side. */
export function findSecrets(sealed: string, text: string, salt: string): void {
  const [json, parts] = [JSON.stringify(text), sealed.split(MARK)];
  const between = parts.slice(1).flatMap((after, index) =>
    json
      .split(parts[index].slice(-12))
      .slice(1)
      .map((rest) => rest.split(after.slice(0, 4))[0]),
  );
  const candidates = [...secretsIn(text), ...between.map((part) => JSON.parse(toJson(`"${part}"`) ?? '""'))];
  candidates.filter((secret) => sealed.includes(markOf(secret, salt))).forEach(rememberSecret);
}

/** Nothing if a secret is not known in this run. */
export function unseal(json: string, salt: string): string | undefined {
  if (!MARK.test(json)) return json;
  const restored = knownSecrets().reduce(
    (text, secret) => text.replaceAll(markOf(secret, salt), () => inJson(secret)),
    json,
  );
  return MARK.test(restored) ? undefined : restored;
}
