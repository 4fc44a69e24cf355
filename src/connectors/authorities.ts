/** Private certificate authorities, for every connector that speaks TLS. */

import { readFileSync } from 'node:fs';
import { causeOf, UsageError } from '../core/errors.ts';
import { text } from '../core/option-types.ts';

export const cacertOption = text({
  argument: 'FILE',
  aliases: ['ca'],
  help: 'Also trust the certificate authorities in this PEM file.',
});

export function readCertificates(path: string, place?: string): string {
  try {
    const text = readFileSync(path, 'utf8');
    if (!text.includes('CERTIFICATE-----')) throw new Error('it holds no PEM certificate.');
    return text;
  } catch (error) {
    throw new UsageError(`cannot read ${path}: ${causeOf(error)}`, place);
  }
}

/** By the code of Node's error. */
export function isUntrusted(code: unknown): boolean {
  return /CERT|SIGNATURE|ISSUER/.test(String(code));
}
