/** The results of `on-error: wrap`. */

import type { Failure } from '../core/errors.ts';
import { objectOf } from './text.ts';
import type { Json } from './values.ts';

export function wrappedFailure(failure: Failure): Json {
  return objectOf([
    ['ok', 'false'],
    ['error', JSON.stringify(failure)],
  ]);
}

export function wrappedResult(result: Json): Json {
  return `{"ok":true,"value":${result}}`;
}
