import { UsageError } from './errors.ts';
import { didYouMean } from './nearest.ts';
import { type Option, type OptionDetails, optionType, type Present, type Setting } from './options.ts';
import { type Path, parsePath, splitList } from './path.ts';
import { looseName } from './text.ts';
import { parseDuration, parseRate, parseSize } from './units.ts';

const STRING = { type: 'string' };
const SCALAR = { type: ['string', 'number', 'boolean'] };
const ONE_OR_MANY = { type: ['string', 'number', 'array'] };

export function textOf(setting: Setting): string {
  if (setting.entries || setting.items) {
    throw new UsageError('expected one value here. If this is text, put it in quotes.', setting.place);
  }
  if (setting.value === null) throw new UsageError('a value is missing here.', setting.place);
  return String(setting.value);
}

/** One setting or a list of them, as a list. */
export function listOf(setting: Setting): Setting[] {
  return setting.items ?? [setting];
}

function wordsOf(setting: Setting): string[] {
  const words = setting.items?.map(textOf) ?? splitList(textOf(setting));
  if (words.length === 0) throw new UsageError('the list is empty.');
  return words;
}

function wholeNumber(written: string, minimum: number): number {
  const value = /^-?\d+$/.test(written.trim()) ? Number(written) : Number.NaN;
  if (Number.isSafeInteger(value) && value >= minimum) return value;
  throw new UsageError(`"${written}" is not a whole number of ${minimum} or more.`);
}

const fromText = <Value>(argument: string, parse: (written: string) => Value, schema: object = STRING) =>
  optionType({ argument, schema, parse: (setting) => parse(textOf(setting)) });

export const text = fromText('TEXT', (written) => written, SCALAR);
export const duration = fromText('D', parseDuration);
export const size = fromText('SIZE', parseSize, { type: ['string', 'integer'] });
export const rate = fromText('N/D', parseRate);
export const field = fromText('PATH', parsePath);
export const count = fromText('N', (written) => wholeNumber(written, 0), { type: ['integer', 'string'], minimum: 0 });
export const positive = fromText('N', (written) => wholeNumber(written, 1), {
  type: ['integer', 'string'],
  minimum: 1,
});

/** A duration whose name says that a bare number is milliseconds. */
export const milliseconds = fromText(
  'D',
  (written) => (/^\d+$/.test(written) ? Number(written) : parseDuration(written)),
  {
    type: ['string', 'integer'],
  },
);

export const toggle = optionType<boolean>({
  schema: { type: ['boolean', 'string'] },
  parse(setting) {
    const written = textOf(setting).toLowerCase();
    if (['true', 'yes', 'on'].includes(written)) return true;
    if (['false', 'no', 'off'].includes(written)) return false;
    throw new UsageError(`"${written}" is neither true nor false.`);
  },
});

export const words = optionType({ argument: 'A,B', schema: ONE_OR_MANY, parse: wordsOf });

export const fields = optionType<Path[]>({
  argument: 'A,B.C',
  schema: ONE_OR_MANY,
  parse: (setting) => wordsOf(setting).map(parsePath),
});

export const statuses = optionType<number[]>({
  argument: 'STATUSES',
  schema: ONE_OR_MANY,
  parse: (setting) =>
    wordsOf(setting).flatMap((word) =>
      /^\dxx$/i.test(word)
        ? Array.from({ length: 100 }, (_, low) => Number(word[0]) * 100 + low)
        : wholeNumber(word, 0),
    ),
});

const unparsed = (argument: string, schema: object, repeats?: true) =>
  optionType<Setting>({ argument, schema, repeats, late: true, parse: (setting) => setting });

export const expression = unparsed('EXPR', {});
export const template = unparsed('TEMPLATE', SCALAR);
export const templates = unparsed('TEMPLATE', ONE_OR_MANY);
/** Any value, with templates in its strings. */
export const structure = unparsed('VALUE', {});
export const headers = unparsed('NAME:VALUE', { type: ['object', 'array', 'string'] }, true);
export const steps = unparsed('STEPS', { $ref: '#/definitions/steps' });

export function choice<const Choice extends string, const Details extends OptionDetails>(
  choices: readonly Choice[],
  details: Details,
): Option<Present<Details, Choice>> {
  return optionType<Choice>({
    argument: choices.join('|'),
    choices,
    schema: { anyOf: [{ enum: choices }, { type: 'string', pattern: '\\$\\{' }, { type: 'boolean' }] },
    parse(setting) {
      const written = setting.items?.map(textOf).join() ?? textOf(setting);
      const chosen = choices.find((name) => looseName(name) === looseName(written));
      if (chosen) return chosen;
      throw new UsageError(`"${written}" is not one of ${choices.join(', ')}.${didYouMean(written, choices)}`);
    },
  })(details);
}
