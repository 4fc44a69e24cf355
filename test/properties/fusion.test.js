import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Language } from '../../src/expr/language.ts';
import { FieldWatch } from '../../src/expr/watch.ts';
import { Fusion } from '../../src/fuse/fusion.ts';
import { parse, stringify } from '../../src/json/values.ts';
import { STEPS } from '../../src/steps/index.ts';

const RUNS = { seed: 20_270_104, numRuns: Math.min(Number(process.env.PROPERTY_RUNS ?? 400), 50_000) };

const key = fc.constantFrom('"a"', '"b"', '"c"', '"2"', '"é"', '"\\u0061"', '"a longer key"', '"__proto__"', '""');
const space = fc.constantFrom('', '', '', '', ' ', '\t ');
const scalar = fc.oneof(
  fc.constantFrom(
    'null',
    'true',
    'false',
    '0',
    '-0.5',
    '1.50',
    '1e3',
    '-2E-2',
    '9007199254740993',
    '0.1000000000000000055',
  ),
  fc.constantFrom('""', '"x"', '"\\u00e9\\n"', '"\\\\"', '"日本語"', `"${'long '.repeat(15)}"`),
  fc.integer().map(String),
  fc.double({ noNaN: true, noDefaultInfinity: true }).map(String),
  fc.string({ unit: 'grapheme', maxLength: 20 }).map((text) => JSON.stringify(text)),
);
const { value, object } = fc.letrec((tie) => ({
  value: fc.oneof({ maxDepth: 3 }, scalar, scalar, tie('object'), tie('array')),
  array: fc
    .tuple(fc.array(tie('value'), { maxLength: 3 }), space)
    .map(([all, gap]) => `[${gap}${all.join(`,${gap}`)}]`),
  object: fc
    .tuple(fc.array(fc.tuple(key, tie('value')), { maxLength: 4 }), space, space)
    .map(([members, gap, edge]) => `{${edge}${members.map((pair) => pair.join(`:${gap}`)).join(`,${gap}`)}${edge}}`),
}));
const record = fc.oneof({ weight: 9, arbitrary: object }, value);

/** Near misses of valid lines are what a reader made for their shape could let through. */
const damage = fc.tuple(fc.nat(), fc.nat({ max: 2 }), fc.constantFrom('', ...'"\\,:{}[]0-.e \tx\r\x01', 'null'));
const damaged = (line, [at, length, text]) => [...line].toSpliced(at % (line.length + 1), length, text).join('');

const isObject = (holder) =>
  holder?.constructor === Object || (holder && Object.getPrototypeOf(holder) === Object.prototype);
const withField = (holder, name, field) => {
  const { [name]: _, ...others } = holder;
  return field === undefined ? others : { ...holder, [name]: field };
};
const FAILS = Symbol('fails');
const setting = (holder, name, field) =>
  field === undefined && !isObject(holder)
    ? holder
    : isObject(holder ?? {})
      ? withField(holder ?? {}, name, field)
      : FAILS;

/** Each step, with what it does to a parsed record in plain JavaScript. */
const MODELS = [
  ['filter', 'a', (r) => (r?.a ? [r] : [])],
  ['filter', 'b.a != null', (r) => (r?.b?.a !== undefined && r.b.a !== null ? [r] : [])],
  ['map', '{b: a, a: b.c, n: c.length}', (r) => [{ b: r?.a, a: r?.b?.c, n: r?.c?.length }]],
  ['map', '{all: $, é}', (r) => [{ all: r, é: r?.é }]],
  ['map', '[b, a]', (r) => [[r?.b, r?.a]]],
  ['set', 'c=a', (r) => [setting(r, 'c', r?.a)]],
  ['set', 'a={c: [b], é: "ü"}', (r) => [setting(r, 'a', { c: [r?.b], é: 'ü' })]],
  ['set', 'b.a="x"', (r) => [setting(r?.b, 'a', 'x') === FAILS ? FAILS : setting(r, 'b', setting(r?.b, 'a', 'x'))]],
  ['omit', [['a'], ['c']], (r) => [isObject(r) ? withField(withField(r, 'a'), 'c') : r]],
  ['omit', [['b', 'a']], (r) => [isObject(r?.b) ? withField(r, 'b', withField(r.b, 'a')) : r]],
  ['pick', [['c'], ['b', 'c']], (r) => [{ c: r?.c, b: r?.b?.c === undefined ? undefined : { c: r.b.c } }]],
];
const models = fc.array(fc.constantFrom(...MODELS), { maxLength: 4 });

function machineFor(steps) {
  const language = new Language('test', new Set(), new Set(), new FieldWatch());
  const fused = steps.map(([type, main]) => {
    const given = typeof main === 'string' ? { value: main, place: 'test' } : main;
    const step = STEPS[type].create({ expression: given, fields: given }, { language });
    return { step, into: step.into, afterFailure: 'drop', sighting: () => ({ seen: true }) };
  });
  return new Fusion(fused, {}, 'drop').machine;
}

function run(machine, lines) {
  const input = Buffer.from(`${lines.join('\n')}\n`);
  const { bytes = input, from, failures } = machine.run(input);
  return { output: Buffer.from(bytes).toString(), from: [...from], failures };
}

test('the shape reader and the general reader give the same bytes and the same failures', () => {
  let readByShape = 0;
  const damages = fc.array(damage, { minLength: 20, maxLength: 40 });
  fc.assert(
    fc.property(
      models,
      fc.array(object, { minLength: 1, maxLength: 5 }),
      fc.array(record),
      damages,
      (steps, learned, others, edits) => {
        const lines = [
          ...learned,
          ...others,
          ...edits.map((edit, index) => damaged(learned[index % learned.length], edit)),
        ];
        const fast = machineFor(steps);
        fast.bytesUntilLearning = 0;
        run(fast, learned);
        fast.bytesUntilLearning = Number.POSITIVE_INFINITY;
        expect(run(fast, lines)).toEqual(run(machineFor(steps), lines));
        readByShape += lines.length - fast.misses;
      },
    ),
    RUNS,
  );
  expect(readByShape).toBeGreaterThan(RUNS.numRuns * 2);
});

test('a line is refused exactly when JSON.parse refuses it', () => {
  const machine = machineFor([MODELS[1]]);
  const isValid = (line) => {
    try {
      return line.trim() === '' || JSON.parse(line) !== undefined;
    } catch {
      return false;
    }
  };
  fc.assert(
    fc.property(record, fc.array(damage, { minLength: 10 }), (line, edits) => {
      const lines = edits.map((edit) => damaged(line, edit));
      const refused = run(machine, lines).failures.map(({ index }) => index);
      expect(refused).toEqual(lines.flatMap((text, index) => (isValid(text) ? [] : [index])));
    }),
    RUNS,
  );
});

test('editing the text gives the values that editing the parsed record gives', () => {
  const normal = (text) => parse(stringify(parse(text)));
  fc.assert(
    fc.property(models, fc.array(record, { minLength: 1 }), (steps, lines) => {
      const apply = (records, [, , model]) =>
        records
          .flatMap(model)
          .filter((result) => result !== FAILS)
          .map((result) => parse(stringify(result)));
      const expected = steps.reduce(apply, lines.map(normal));
      expect(run(machineFor(steps), lines).output.split('\n').slice(0, -1).map(normal)).toEqual(expected);
    }),
    RUNS,
  );
});

test('a record that no step changes keeps its bytes', () => {
  fc.assert(
    fc.property(fc.array(record, { minLength: 1 }), (lines) => {
      expect(run(machineFor([['filter', 'a !== "no such value"']]), lines).output).toBe(`${lines.join('\n')}\n`);
    }),
    RUNS,
  );
});
