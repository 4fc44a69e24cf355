import { Failure } from './errors.ts';
import { positive, size } from './option-types.ts';
import { parseOptions, type Values } from './options.ts';
import { kebabCase } from './text.ts';
import { formatSize } from './units.ts';

export const limitOptions = {
  maxLine: size({ default: '128MB', help: 'Longest line, CSV row or JSON record.' }),
  maxDepth: positive({ default: 1000, help: 'Deepest nesting in a record.' }),
  maxResponse: size({
    default: '256MB',
    help: 'Largest page, or result of a call. Unpaged pulls stream, and have no limit.',
  }),
  maxHold: size({ default: '1GB', help: 'Most that one sort, unique, lookup or aggregate may hold.' }),
  maxRecipe: size({ default: '1MB', help: 'Largest recipe file.' }),
  maxAliases: positive({ default: 10_000, help: 'Most values that YAML aliases may add to a recipe.' }),
};

export type Limits = Values<typeof limitOptions>;

/** In force for the whole process. */
export const limits: Limits = parseOptions(limitOptions, new Map(), { name: 'limits', place: '' });

export function pastLimit(name: keyof Limits, what: string): Failure {
  const limit = limitOptions[name].argument === 'SIZE' ? formatSize(limits[name]) : limits[name];
  return new Failure('limit', `${what} is past the limit of ${limit}. Raise it with --${kebabCase(name)}.`);
}
