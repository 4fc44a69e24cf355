import { describe, expect, it } from 'vitest';
import { blankItem } from '../../src/engine/item.ts';
import { compileBody } from '../../src/expr/body.ts';
import { compilePath } from '../../src/expr/file-path.ts';
import { fillLine } from '../../src/expr/headers.ts';
import { fillUrl } from '../../src/expr/url.ts';
import { stringify } from '../../src/json/values.ts';
import { cases } from '../support/cases.js';
import { language, setting } from '../support/language.js';

const RECORD = `{"a":2,"s":"Hi","n":null,"list":[3,1,2],"o":{"k":"v"},"big":9007199254740993,"long":0.12345678901234567890123,
"ids":[9007199254740993,9007199254740992],"class":"c","new":1,"process":"p","Date":"d","content-type":"t","größe":5,"nine":"9","ten":"10","sort":4}`;
const item = blankItem({}, RECORD.replace('\n', ''));

describe('expressions', () => {
  it.each([
    ['a + 1', '3'],
    ['missing.deep.er', undefined],
    ['missing.includes("x")', undefined],
    ['n.x ?? "none"', '"none"'],
    ['$["content-type"] + $body.s', '"tHi"'],
    ['[class, process, Date, größe, sort, require]', '["c","p","d",5,4,null]'],
    ['new + 1', '2'],
    ['{class, default: 1}', '{"class":"c","default":1}'],
    ['new Date(0).toISOString()', '"1970-01-01T00:00:00.000Z"'],
    ['Math.max(...list)', '3'],
    ['list.map(x => x * a)', '[6,2,4]'],
    ['list.map(String)', '["3","1","2"]'],
    ['[list.sort(), list]', '[[1,2,3],[3,1,2]]'],
    ['Object.entries(o).map(([key, value]) => ({key, value}))', '[{"key":"k","value":"v"}]'],
    ['[o].map(({k, z = a}) => k + z)', '["v2"]'],
    ['list.reduce((sum, x) => { const next = sum + x; return next }, 0)', '6'],
    ['(() => { let t = 0; for (const x of list) t += x; return t })()', '6'],
    ['`${s}-${big}`', '"Hi-9007199254740993"'],
    ['/^h/i.test(s)', 'true'],
    ['"k" in o && !("toString" in o)', 'true'],
    ['!("k" in o) == false', 'true'],
    ['[constructor, o.toString]', '[null,null]'],
    ['(-a) ** 2', '4'],
    ['[range(1, 3), range(3, 1), range(3, 1, -1)]', '[[1,2,3],[],[3,2,1]]'],
    [
      '[join(list, "-"), concat(list, [4]), concat(s, a), flatten([[1], [2]]), sort([ten, nine])]',
      '["3-1-2",[3,1,2,4],"Hi2",[1,2],["9","10"]]',
    ],
    ['[uuid().length, now().length]', '[36,24]'],
    [
      '[big + 1, big - 1, big * 2, big % 10, -big]',
      '[9007199254740994,9007199254740992,18014398509481986,3,-9007199254740993]',
    ],
    [
      '[big == 9007199254740993, big == 9007199254740992, big > 9007199254740992, big === ids[0]]',
      '[true,false,true,true]',
    ],
    ['[big == "9007199254740993", big == null, big != undefined]', '[true,false,true]'],
    ['[ids.indexOf(big), ids.includes(9007199254740995), typeof big]', '[0,false,"number"]'],
    [
      '[String(big), big + "", big.toString(), Number("9007199254740993")]',
      '["9007199254740993","9007199254740993","9007199254740993",9007199254740993]',
    ],
    ['[long, JSON.parse(JSON.stringify({big})).big]', '[0.12345678901234567890123,9007199254740993]'],
    ['[+big, +"9007199254740993", +nine]', '[9007199254740993,9007199254740993,9]'],
    [
      '[Math.max(...ids), Math.min(big, big + 1), Math.abs(-big), Math.floor(big)]',
      '[9007199254740993,9007199254740993,9007199254740993,9007199254740993]',
    ],
    ['parseInt("9007199254740993")', '9007199254740993'],
    ['[Number.isInteger(big), Number.isInteger(long), Number.isFinite(big)]', '[true,false,true]'],
    ['ids.reduce((sum, id) => { sum += id; return sum }, 0)', '18014398509481985'],
    ['new Set([big, ids[0]]).size', '1'],
    ['[nine < ten, nine < 10, "b" > "a"]', '[true,true,true]'],
    ['[list == [3, 1, 2], o != {k: "v"}, n == {}]', '[true,false,false]'],
    ['new Set([1, 1])', '[1]'],
    ['[missing < 5, missing >= 5]', '[false,false]'],
  ])('%s', (source, json) => {
    expect(stringify(language().expression(setting(source)).evaluate(item))).toBe(json);
  });

  it.each([
    ['a b', 'unexpected "b"'],
    ['a > 1 and s', 'write &&'],
    ['.a', 'without the leading dot'],
    ['a >', 'ends too soon'],
    ['a = 1', 'Compare with =='],
    ['rnage(1, 2)', 'Did you mean "range"'],
    ['import("fs")', 'cannot import'],
    ['${a} > 1', 'names bare'],
    ['zip == 02134', '"02134"'],
    ['day > 2026-10-10', '"2026-10-10"'],
    ['Math.rond(a)', 'Did you mean "round"'],
    ['list.map(class => 1)', 'another name'],
    ['a, s', '[a, s]'],
  ])('refuses %s', (source, message) => {
    expect(() => language().expression(setting(source))).toThrow(message);
  });
});

describe('templates', () => {
  const template = (source) => language().template(setting(source));
  const holding = (x) => blankItem({}, JSON.stringify({ x }));

  it.each([
    ['${a}', '2'],
    ['${o}', '{"k":"v"}'],
    ['${big}', '9007199254740993'],
    ['${a} ${o} ${n} ${big}', '"2 {\\"k\\":\\"v\\"} null 9007199254740993"'],
    ['$${a} $a ${"}"}', '"${a} $a }"'],
  ])('%s', (source, json) => expect(template(source).json(item)).toBe(json));

  it('keeps the spelling of a field that stands as JSON', () => {
    const priced = blankItem({}, '{"p":10.50,"o":{"b":1,"2":[1.0]}}');
    expect(template('${o["2"][0]}').json(priced)).toBe('1.0');
    expect(compileBody(setting('[${p},${o},${o[2].length}]'), language()).fill(priced)).toBe(
      '[10.50,{"b":1,"2":[1.0]},1]',
    );
  });

  it('copies the field that JavaScript would read, from each record in turn', () => {
    const records = ['{"a":[1,2],"k":1,"k":2.50}', '{"a":[3],"\\u006b":4.0}'].map((text) => blankItem({}, text));
    const copy = (source) => records.map((record) => template(source).json(record));
    expect(['${k}', '${a[0]}', '${a.length}'].flatMap(copy)).toEqual(['2.50', '4.0', '1', '3', '2', '1']);
    expect(() => copy('${a["00"]}')).toThrow('is undefined');
  });

  it('names an undefined value', () => {
    expect(() => template('${lst}').fill(item)).toThrow('${lst} is undefined. Did you mean "list"?');
  });

  it('keeps a value inside its part of a URL', () => {
    expect(fillUrl(template('http://h/${x}?q=${x}'), holding('a/b?c=&#'))).toBe(
      'http://h/a%2Fb%3Fc%3D%26%23?q=a%2Fb%3Fc%3D%26%23',
    );
    for (const x of ['..', '.', '']) expect(() => fillUrl(template('http://h/a/${x}'), holding(x))).toThrow('path');
  });

  it('keeps a value inside its folder', () => {
    const fill = compilePath(template('out/${x}'), language());
    expect(['../a', '..', '', 'a\nb'].map((x) => fill(holding(x)))).toEqual([
      'out/%2E.%2Fa',
      'out/%2E.',
      'out/_empty_',
      'out/a%0Ab',
    ]);
  });

  it('keeps a value inside its header', () => {
    expect(() => fillLine(template('${x}'), holding('a\r\nB: c'), 'the header')).toThrow('line break');
  });

  it.each([
    ['{"a": "<${x}>", "b": ${x}}', '{"a": "<\\"&<>", "b": "\\"&<"}'],
    ['a=${x}&b=1', 'a=%22%26%3C&b=1'],
    ['<a>${x}</a>', '<a>&#34;&#38;&#60;</a>'],
  ])('escapes a value in the body %s', (source, body) => {
    expect(compileBody(setting(source), language()).fill(holding('"&<'))).toBe(body);
  });
});

cases('expressions in a run', {
  '$env and $meta': {
    files: { 'a.csv': 'x\n\n1\n' },
    env: { WHO: 'ann' },
    run: `process a.csv --map '[$env.WHO, $meta.file, $meta.line]'`,
    out: '["ann","a.csv",3]',
  },
  'large numbers stay apart in unique, sort, group-by and lookup': {
    files: { 't.csv': 'id,x\n9007199254740992,even\n9007199254740993,odd\n' },
    input: '{"id":9007199254740993}\n{"id":9007199254740992}\n{"id":9007199254740993}\n',
    run: `process --aggregate '{n: count()}' --group-by id --unique id --sort id --lookup t.csv --on id`,
    out: ['{"id":9007199254740992,"n":1,"x":"even"}', '{"id":9007199254740993,"n":2,"x":"odd"}'],
  },
});
