import type { Setting } from '../core/options.ts';

/** It may give another value when a resumed job evaluates it again. */
export function isVolatile({ value }: Setting): boolean {
  return /\b(?:uuid|now|random|Date)\b|\$env\b/.test(JSON.stringify(value ?? null));
}
