import { toFailure } from '../core/errors.ts';
import type { ReadOptions } from '../formats/options.ts';
import type { Site } from './connector.ts';

/** A source's answer has to be whole before it is used, so that it can be kept or replaced. */
export function needsWholeAnswer({ policy }: Site): boolean {
  return policy.cache !== undefined || policy.fallback !== undefined;
}

/** The fallback of a source is the document that stands in for its answer. */
export function fallbackDocument(error: unknown, { policy, language, blank, run }: Site): Buffer {
  if (!policy.fallback || toFailure(error).facts.fatal) throw error;
  run.counters.fallbacks++;
  return Buffer.from(language.structure(policy.fallback)(blank));
}

/** A fallback is JSON, whatever the answer would have been. A list is the records themselves. */
export function asFallback({ items }: ReadOptions, document: Buffer): ReadOptions {
  return { format: 'json', items: document.toString('latin1', 0, 1) === '[' ? undefined : items } as ReadOptions;
}
