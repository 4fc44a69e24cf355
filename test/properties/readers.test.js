import fc from 'fast-check';
import { expect, it } from 'vitest';
import { joinLines, splitLines } from '../../src/engine/batch.ts';
import { readRecords } from '../../src/formats/read.ts';
import { wholeLines } from '../../src/formats/whole-lines.ts';
import { createEncoder } from '../../src/formats/write.ts';
import { holds, textOf } from '../support/properties.js';

const cuts = fc.array(fc.integer({ min: 1, max: 40 }), { minLength: 1 });

function* chunked(text, sizes) {
  const bytes = Buffer.from(text);
  for (let at = 0, turn = 0; at < bytes.length; turn++) {
    const size = sizes[turn % sizes.length];
    yield bytes.subarray(at, at + size);
    at += size;
  }
}

async function read(text, sizes, options) {
  const records = [];
  for await (const { bytes } of readRecords({ chunks: chunked(text, sizes), origin: { name: 'test' } }, options))
    records.push(...splitLines(bytes).map((line) => JSON.parse(line)));
  return records;
}

it('lines are the same wherever reads end', () =>
  holds(
    fc.asyncProperty(textOf('\n', '\r', '\r\n', 'a', 'é', '😀', '\u2028'), cuts, async (text, sizes) => {
      const lines = [];
      for await (const block of wholeLines(chunked(text, sizes))) lines.push(...splitLines(block));
      expect(lines).toEqual(text === '' ? [] : text.replace(/\n$/, '').split('\n'));
    }),
  ));

it('plain lines are what JSON.stringify would make of them', () =>
  holds(
    fc.asyncProperty(
      textOf('\n', '\r', '\r\n', 'abc', '"', '\\', '\t', '\0', '\x7f', 'é', '😀', '\ufeff'),
      cuts,
      async (text, sizes) => {
        const lines = text === '' ? [] : text.replace(/\n$/, '').split('\n');
        const expected = lines.map((line) => ({ line: line.replace(/^\ufeff|\r$/g, '') }));
        expect(await read(text, sizes, { format: 'lines' })).toEqual(expected);
      },
    ),
  ));

const values = fc.array(fc.jsonValue({ maxDepth: 3, stringUnit: fc.constantFrom(...'"\\[]{},: \né😀a') }), {
  maxLength: 4,
});
const indent = fc.constantFrom(0, 2, '\t', '\r\n');

it('a document gives the elements that JSON.parse finds', () =>
  holds(
    fc.asyncProperty(values, values, indent, cuts, fc.boolean(), async (list, other, space, sizes, isNested) => {
      const text = JSON.stringify(
        isNested ? { x: { r: other }, d: { s: other, r: list }, r: other } : list,
        null,
        space,
      );
      const records = await read(text, sizes, { format: 'json', items: isNested ? ['d', 'r'] : undefined });
      expect(records).toEqual(JSON.parse(JSON.stringify(list)));
    }),
  ));

it('a damaged document is refused exactly when JSON.parse refuses it', () =>
  holds(
    fc.asyncProperty(
      values,
      indent,
      cuts,
      fc.nat(),
      fc.constantFrom('', ...'"\\[]{},: 1e'),
      async (list, space, sizes, at, sign) => {
        const whole = [...JSON.stringify({ s: list, r: list }, null, space)];
        const text = whole.with(1 + (at % (whole.length - 1)), sign).join('');
        const expected = await (async () => JSON.parse(text).r)().catch(() => undefined);
        const records = await read(text, sizes, { items: ['r'] }).catch(() => undefined);
        expect(records).toEqual(expected === undefined ? undefined : [expected].flat());
      },
    ),
  ));

const cell = textOf(',', ';', '\t', '|', '"', '\n', '\r', '\r\n', ' ', 'a', '1', 'é');
const tables = fc
  .integer({ min: 1, max: 4 })
  .chain((width) => fc.array(fc.array(cell, { minLength: width, maxLength: width }), { minLength: 1, maxLength: 5 }))
  // A row of nothing but delimiters is an empty row.
  .filter((rows) => rows.every((row) => row.length === 1 || row.some((text) => text !== '')))
  .map((rows) => rows.map((row) => Object.fromEntries(row.map((text, index) => [`c${index}`, text]))));
const dialects = fc.constantFrom({ format: 'csv' }, { format: 'tsv' }, { format: 'csv', delimiter: ';' });

it('a table that was written is read back as it was', () =>
  holds(
    fc.asyncProperty(tables, dialects, cuts, async (records, dialect, sizes) => {
      const encoder = await createEncoder({ ...dialect, keepFormulas: true });
      const bytes = encoder.encode({
        kind: 'lines',
        bytes: joinLines(records.map((record) => JSON.stringify(record))),
      });
      expect(await read(bytes, sizes, { format: dialect.format })).toEqual(records);
    }),
  ));

it('a table is read the same wherever reads end', () =>
  holds(
    fc.asyncProperty(
      fc.array(textOf(',', ';', ', ', '"', '\r\n', 'a', 'b', '1'), { maxLength: 5 }),
      cuts,
      async (lines, sizes) => {
        const outcome = (parts) =>
          read(`a;b\n${lines.join('\n')}`, parts, { format: 'csv', delimiter: ';', skipLines: 0 }).catch(
            () => 'refused',
          );
        expect(await outcome(sizes)).toEqual(await outcome([1000]));
      },
    ),
  ));
