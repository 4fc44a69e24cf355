import { compareNumber, isSafeNumber } from 'lossless-json';

/** A number that a double would change, such as 9007199254740993. */
export class ExactNumber {
  /** Lets `stringify` notice that it met one. */
  static timesWritten = 0;

  constructor(readonly digits: string) {}

  [Symbol.toPrimitive](hint: string): string | number {
    return hint === 'number' ? Number(this.digits) : this.digits;
  }

  toString(radix?: number): string {
    return radix === undefined ? this.digits : (toBigInt(this) ?? Number(this)).toString(radix);
  }

  toFixed(decimals = 0): string {
    if (toBigInt(this) === undefined) return Number(this).toFixed(decimals);
    return this.digits + (0).toFixed(decimals).slice(1);
  }

  toJSON(): string {
    ExactNumber.timesWritten++;
    return this.digits;
  }
}

export type Numeric = number | ExactNumber;

/** `text` must be a JSON number. */
export function parseNumber(text: string): Numeric {
  return isSafeNumber(text) ? Number(text) : new ExactNumber(text);
}

const NUMERIC_TEXT = /^\s*(?:\+|(-))?(?=\.?\d)(\d*)(?:\.(\d*))?([eE][+-]?\d+)?\s*$/;

/** Numeric text, such as `+007.50`, as a JSON number. */
export function numberText(text: string): string | undefined {
  const match = NUMERIC_TEXT.exec(text);
  if (!match) return undefined;
  const [, sign = '', whole, fraction, exponent = ''] = match;
  return `${sign}${whole.replace(/^0+/, '') || '0'}${fraction ? `.${fraction}` : ''}${exponent}`;
}

/** A number, or the number that a text spells. */
export function toNumeric(value: unknown): Numeric | undefined {
  if (typeof value === 'number') return Number.isFinite(value) ? value : undefined;
  if (value instanceof ExactNumber) return value;
  const text = typeof value === 'string' || typeof value === 'bigint' ? numberText(String(value)) : undefined;
  return text === undefined ? undefined : parseNumber(text);
}

export function compareNumerics(a: Numeric, b: Numeric): number {
  return typeof a === 'number' && typeof b === 'number' ? a - b : compareNumber(String(a), String(b));
}

export function toBigInt(value: Numeric | undefined): bigint | undefined {
  if (typeof value === 'number') return Number.isSafeInteger(value) ? BigInt(value) : undefined;
  return value && /^-?\d+$/.test(value.digits) ? BigInt(value.digits) : undefined;
}
