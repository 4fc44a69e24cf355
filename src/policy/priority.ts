import { Failure, UsageError } from '../core/errors.ts';
import { didYouMean } from '../core/nearest.ts';
import type { Setting } from '../core/options.ts';
import type { Item } from '../engine/item.ts';
import type { Language } from '../expr/language.ts';
import { stringify } from '../json/values.ts';
import { NORMAL_PRIORITY } from './call.ts';

const LEVELS = new Map(Object.entries({ critical: 100, high: 75, normal: NORMAL_PRIORITY, low: 25, background: 0 }));
const EXPECTED = `one of ${[...LEVELS.keys()].join(', ')}, or a number from 0 to 100`;

function levelOf(value: unknown): number | undefined {
  if (value === undefined || value === null || value === '') return NORMAL_PRIORITY;
  const level = LEVELS.get(String(value).toLowerCase()) ?? Number(value);
  return level >= 0 && level <= 100 ? level : undefined;
}

export function compilePriority(setting: Setting, language: Language): (item: Item) => number {
  const fixed = levelOf(setting.value);
  if (fixed !== undefined) return () => fixed;
  if (!Number.isNaN(Number(setting.value))) throw new UsageError(`a priority is ${EXPECTED}.`, setting.place);
  const expression = language.expression(setting);
  return (item) => {
    const value = expression.evaluate(item);
    const level = levelOf(value);
    if (level !== undefined) return level;
    throw new Failure(
      'expression',
      `the priority is ${stringify(value)}, not ${EXPECTED}.${didYouMean(String(value), LEVELS.keys())}`,
    );
  };
}
