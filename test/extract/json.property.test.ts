import fc from 'fast-check';
import { isLosslessNumber, LosslessNumber, parse, stringify } from 'lossless-json';
import { expect, test } from 'vitest';
import { json } from '../../operators/extract/json/format.ts';
import { INTEGER } from '../../src/core/column-type.ts';
import { named, presenceOf, scanInPieces } from '../support/scan.ts';

const SEED = 20_240_102;
const cutsOf = (content, numbers) => numbers.map((number) => number % (Buffer.byteLength(content) + 1));
const fields = [
  named('a'),
  named('b.c'),
  named('n', INTEGER),
  { ...named('d'), path: [...named('d').path, { kind: 'index', index: 2 }] },
];

const number = fc
  .constantFrom('0', '-7', '42', '1.50', '1e3', '9007199254740993', '-0.000001')
  .map((text) => new LosslessNumber(text));
const string = fc
  .array(fc.constantFrom('x', '"', '\\', '\n', '}', '{', '\n{', 'é', '🙂', '\0', '12', 'some longer text'), {
    maxLength: 3,
  })
  .map((parts) => parts.join(''));
const scalar = fc.oneof(number, string, fc.boolean(), fc.constant(null));
const keys = fc.constantFrom('a', 'b', 'c', 'd', 'n', 'other');
const { object } = fc.letrec((tie) => ({
  value: fc.oneof({ maxDepth: 3 }, scalar, scalar, fc.array(tie('value'), { maxLength: 3 }), tie('object')),
  object: fc.dictionary(keys, tie('value'), { maxKeys: 5, noNullPrototype: true }),
}));
/** Most files repeat one shape, which is what sets the scanner on its quick path. */
const alike = fc.record(
  { a: scalar, other: scalar, b: fc.record({ c: scalar }, { noNullPrototype: true }), n: scalar },
  { noNullPrototype: true },
);

const layouts = {
  lines: (records) => records.map((record) => `${stringify(record)}\n`).join(''),
  windows: (records) => `\ufeff${records.map((record) => stringify(record)).join('\r\n')}`,
  joined: (records) => records.map((record) => stringify(record)).join(''),
  indented: (records) => records.map((record) => stringify(record, null, 2)).join('\n\n'),
  array: (records) => stringify(records),
  indentedArray: (records) => stringify(records, null, 2),
};

/** A cell as the independent parser has it. Objects and arrays are compared as values. */
function expectCell(cell, value) {
  if (value === undefined || value === null) expect(cell).toBeNull();
  else if (typeof value === 'object' && !isLosslessNumber(value)) expect(parse(cell)).toEqual(value);
  else expect(String(cell)).toBe(String(value));
}

test('agrees with lossless-json wherever the input is cut', async () => {
  const records = fc.oneof(
    fc.array(object, { maxLength: 6 }),
    fc.array(fc.oneof({ arbitrary: alike, weight: 20 }, object), { minLength: 30, maxLength: 50 }),
  );
  const property = fc.asyncProperty(
    records,
    fc.constantFrom(...Object.keys(layouts)),
    fc.array(fc.nat(), { maxLength: 6 }),
    async (written, layout, numbers) => {
      const content = layouts[layout](written);
      const found = scanInPieces(
        await json.scanning.createScanner({}, fields),
        fields,
        content,
        cutsOf(content, numbers),
      );
      expect(found).toHaveLength(written.length);
      found.forEach(({ cells }, index) => {
        const { a, b, n, d } = parse(stringify(written[index]));
        expectCell(cells[0], a);
        expectCell(cells[1], b?.c);
        expectCell(cells[2], n === '' ? null : n);
        expectCell(cells[3], Array.isArray(d) ? d[1] : undefined);
      });
    },
  );
  await fc.assert(property, { seed: SEED, numRuns: 800 });
});

test('a path is present exactly where the record has it, in records of the usual shape and in others', async () => {
  const wanted = [named('a'), ...['a', 'b', 'b.c', 'd'].map((path) => presenceOf(named(path)))];
  const records = fc.array(fc.oneof({ arbitrary: alike, weight: 20 }, object), { minLength: 40, maxLength: 50 });
  const property = fc.asyncProperty(records, async (written) => {
    const found = scanInPieces(await json.scanning.createScanner({}, wanted), wanted, layouts.lines(written));
    found.forEach(({ cells: [cell, ...present] }, index) => {
      const { a, b, d } = written[index];
      expectCell(cell, a);
      expect(present).toEqual([a, b, b?.c, d].map((value) => (value === undefined ? null : true)));
    });
  });
  await fc.assert(property, { seed: SEED, numRuns: 100 });
});

test('a damaged line is rejected exactly when JSON.parse refuses it, and costs no other line', async () => {
  const scanner = await json.scanning.createScanner({}, fields);
  const good = '{"a":"text","other":[1,{"x":null}],"b":{"c":true},"n":10}';
  const damage = fc.tuple(
    fc.integer({ min: 1, max: good.length - 1 }),
    fc.nat(3),
    fc.constantFrom('', '', '"', ':', ',', '0', '.', 'e', '-', '\\', ' ', '[', ']', '\t'),
  );
  const property = fc.property(
    damage,
    fc.boolean(),
    fc.array(fc.nat(), { maxLength: 4 }),
    ([index, removed, added], isCutOff, numbers) => {
      const line = good.slice(0, index) + added + (isCutOff ? '' : good.slice(index + removed));
      const content = `${`${good}\n`.repeat(20)}${line}\n${good}\n`;
      const found = scanInPieces(scanner, fields, content, cutsOf(content, numbers));
      let isValid = true;
      try {
        JSON.parse(line);
      } catch {
        isValid = false;
      }
      expect(found.filter((record) => record.line !== 21).map(({ cells }) => cells)).toEqual(
        Array(21).fill(['text', 'true', 10, null]),
      );
      expect(found.filter((record) => record.line === 21).map(({ cells }) => cells !== undefined)).toEqual([isValid]);
    },
  );
  fc.assert(property, { seed: SEED, numRuns: 4000 });
});

test('gives the same records, lines and faults for any bytes, wherever they are cut', async () => {
  const scanner = await json.scanning.createScanner({}, fields);
  const pieces = [
    '{',
    '}',
    '[',
    ']',
    '"',
    '"a"',
    ':',
    ',',
    '1',
    'null',
    'x',
    '\\',
    ' ',
    '  ',
    '\n',
    '\n',
    '{"a":1}',
    '{"a":',
    '{"n":2}\n',
  ];
  const noise = fc.array(fc.constantFrom(...pieces), { maxLength: 30 }).map((parts) => parts.join(''));
  const property = fc.property(noise, fc.array(fc.nat(), { minLength: 1, maxLength: 5 }), (content, numbers) => {
    expect(scanInPieces(scanner, fields, content, cutsOf(content, numbers))).toEqual(
      scanInPieces(scanner, fields, content),
    );
  });
  fc.assert(property, { seed: SEED, numRuns: 10_000 });
});
