import { readFileSync } from 'node:fs';
import { Ajv, type ErrorObject } from 'ajv';
import { Ajv2019 } from 'ajv/dist/2019.js';
import { Ajv2020 } from 'ajv/dist/2020.js';
import addFormats from 'ajv-formats';
import { causeOf, Failure, UsageError } from '../core/errors.ts';
import { inFolder } from '../core/files.ts';
import type { Json } from '../json/values.ts';

/** Returns a function that throws for a record which does not fit. */
export function compileSchema(source: Json | { path: string; folder: string }, place: string): (record: Json) => void {
  try {
    const text =
      typeof source === 'string'
        ? source
        : new TextDecoder().decode(readFileSync(inFolder(source.folder, source.path)));
    const { $schema: draft = '', ...schema } = JSON.parse(text);
    const Validator = /draft-0/.test(draft) ? Ajv : /2019/.test(draft) ? Ajv2019 : Ajv2020;
    const validator = new Validator({ strict: false, logger: false, ownProperties: true, multipleOfPrecision: 9 });
    addFormats(validator);
    const fits = validator.compile(schema);
    return (record) => {
      if (!fits(JSON.parse(record))) throw new Failure('invalid', (fits.errors ?? []).map(describe).join('; '));
    };
  } catch (error) {
    throw new UsageError(
      `cannot use the schema${typeof source === 'string' ? '' : ` ${source.path}`}: ${causeOf(error)}`,
      place,
    );
  }
}

function describe({ instancePath, message, params }: ErrorObject): string {
  const detail = params.additionalProperty ?? params.allowedValues?.join(', ');
  return `${instancePath.slice(1).replaceAll('/', '.') || 'the record'} ${message}${detail ? ` (${detail})` : ''}`;
}
