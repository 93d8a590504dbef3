import fc from 'fast-check';
import { expect, test } from 'vitest';
import { groupsOf, partsOf, rowsOf } from './read.ts';
import { bits, bytes, column, craft, decimals, dictionary, list, map, struct, timestamps, writeOrc } from './write.ts';

const rejected = (reason) => `the file's column a has a value that ${reason}`;
const valuesOf = async (count, a, options) =>
  (await rowsOf(craft(count, { a }, options))).map((row) => (typeof row === 'string' ? row : row.a));
const path = (...steps) =>
  steps.map((step) =>
    typeof step === 'number'
      ? { kind: 'index', index: step }
      : step === '[]'
        ? { kind: 'each' }
        : { kind: 'name', name: step },
  );
const secondsAt = (text) => (Date.parse(`${text}Z`) - Date.UTC(2015, 0)) / 1000;
const CPP = { 9: 1 };

async function typesOf(file, paths) {
  const types = [];
  for await (const { columns } of partsOf(file, paths)) types.push(columns.map(({ type }) => type.sql).join());
  return types;
}

test('integers, text and NULLs come back as they were written', async () => {
  const row = fc.record({
    id: fc.option(fc.bigInt(-(2n ** 63n), 2n ** 63n - 1n)),
    count: fc.option(fc.integer()),
    small: fc.option(fc.integer({ min: -32_768, max: 32_767 })),
    note: fc.option(fc.string({ unit: 'grapheme', maxLength: 70, size: 'max' })),
    code: fc.string({ maxLength: 14, size: 'max' }),
  });
  const types = { id: 'bigint', count: 'int', small: 'smallint', note: 'string', code: 'varchar' };
  const codec = fc.constantFrom('none', 'zlib', 'brotli');
  const property = fc.asyncProperty(fc.array(row, { maxLength: 50, size: 'max' }), codec, async (rows, codec) => {
    expect(await rowsOf(writeOrc(types, rows, { stripeRows: 30, codec, chunkBytes: 500 }))).toEqual(rows);
  });
  await fc.assert(property, { seed: 4, numRuns: 40 });
});

test('text that is not UTF-8 rejects its row, even where the next value completes the character', async () => {
  const values = [
    null,
    'a value of some length',
    Buffer.from('a broken one ends \xc3', 'latin1'),
    Buffer.of(0xa9),
    'é',
  ];
  const bad = rejected('is not valid UTF-8');
  expect(await valuesOf(5, column('string', values))).toEqual([null, values[1], bad, bad, 'é']);
  expect(await valuesOf(4, dictionary(values.slice(1), [1, 0, 3, 0]))).toEqual([bad, values[1], 'é', values[1]]);
  expect(await valuesOf(3, list([1, 0, 2], column('string', values.slice(0, 3))))).toEqual([[null], [], bad]);
  expect(await valuesOf(1, column('binary', [values[3]]))).toEqual([[0xa9]]);
});

test("a decimal is brought exactly to its column's scale, or is rejected", async () => {
  const types = fc
    .integer({ min: 1, max: 38 })
    .chain((precision) => fc.tuple(fc.constant(precision), fc.nat(precision)));
  const digits = fc
    .tuple(fc.nat(130), fc.nat(20))
    .chain(([size, zeros]) =>
      fc.bigInt(-(2n ** BigInt(size)), 2n ** BigInt(size)).map((value) => value * 10n ** BigInt(zeros)),
    );
  const values = fc.array(fc.tuple(digits, fc.integer({ min: -20, max: 20 })), {
    minLength: 1,
    maxLength: 100,
    size: 'max',
  });
  const property = fc.asyncProperty(types, values, async ([precision, scale], random) => {
    const limit = 10n ** BigInt(precision);
    const pairs = [...random, [limit, 0], [-limit, 0], [limit - 1n, 0], [1n - limit, 0], [-1n, 0]];
    const expected = pairs.map(([value, shift]) => {
      const power = 10n ** BigInt(Math.abs(shift));
      const scaled = shift >= 0 ? value * power : value / power;
      return (shift >= 0 || value % power === 0n) && scaled < limit && scaled > -limit ? scaled : 'rejected';
    });
    const stored = decimals(
      pairs.map(([value, shift]) => [value, scale - shift]),
      precision,
      scale,
    );
    const read = await valuesOf(pairs.length, stored);
    expect(read.map((text) => (text.includes('does not fit') ? 'rejected' : BigInt(text.replace('.', ''))))).toEqual(
      expected,
    );
  });
  await fc.assert(property, { seed: 4, numRuns: 150 });
});

test('decimals with no declared scale keep every digit', async () => {
  expect(
    await valuesOf(
      3,
      decimals([
        [15, 1],
        [-1234567891, 9],
        [7, -3],
      ]),
    ),
  ).toEqual(['1.500000000', '-1.234567891', '7000.000000000']);
  expect(
    await valuesOf(
      3,
      decimals([
        [10n ** 30n, 0],
        [-1, 20],
        [1, 1e9],
      ]),
    ),
  ).toEqual([`1${'0'.repeat(30)}`, `-0.${'0'.repeat(19)}1`, rejected('is a decimal with a scale of 1000000000')]);
});

test("a TIMESTAMP is the writer's clock time, and an instant is UTC", async () => {
  // Los Angeles began 2015 at 08:00 UTC, and moved its clocks at 10:00 UTC on 8 March.
  const change = secondsAt('2015-03-08T02:00:00');
  const stored = timestamps([[0], [change - 1], [change], [secondsAt('1850-01-01T00:00:00')]]);
  const recent = ['2015-01-01 00:00:00', '2015-03-08 01:59:59', '2015-03-08 03:00:00'];
  for (const timeZone of ['America/Los_Angeles', 'US/Pacific', 'PST']) {
    expect(await valuesOf(4, stored, { timeZone })).toEqual([...recent, '1850-01-01 00:00:00']);
  }
  // Only Java knows nothing of local mean time.
  expect(await valuesOf(4, stored, { timeZone: 'US/Pacific', footer: CPP })).toEqual([
    ...recent,
    '1850-01-01 00:07:02',
  ]);
  for (const timeZone of [undefined, 'GMT+05:30', 'Etc/GMT+5', 'Etc/UTC']) {
    expect((await valuesOf(4, stored, { timeZone }))[2]).toBe('2015-03-08 02:00:00');
  }
  expect((await valuesOf(4, { ...stored, kind: 'instant' }, { timeZone: 'PST' }))[2]).toBe('2015-03-08 02:00:00+00');
  await expect(valuesOf(4, stored, { timeZone: 'Mars/Olympus' })).rejects.toThrow('unknown time zone, "Mars/Olympus"');
});

test('a fraction before 1970 belongs to the second that its writer meant', async () => {
  const noon = secondsAt('1960-01-01T12:00:00');
  expect(
    await valuesOf(4, timestamps([[noon + 1, 500_000_000], [noon, 999_999], [noon + 1, -250_000_000], [noon]])),
  ).toEqual(['.5', '.000999999', '.75', ''].map((fraction) => `1960-01-01 12:00:00${fraction}`));
});

test('timestamps take the type that holds them all', async () => {
  const last = secondsAt('9999-12-31T23:59:59');
  const cases = [
    ['TIMESTAMP', [[last, 999_999_000], [0]], ['9999-12-31 23:59:59.999999', '2015-01-01 00:00:00']],
    [
      'TIMESTAMP_NS',
      [[0, 1], [2n ** 62n]],
      ['2015-01-01 00:00:00.000000001', rejected('is out of the range of timestamps')],
    ],
    ['VARCHAR', [[last], [0, 1]], ['9999-12-31 23:59:59', '2015-01-01 00:00:00.000000001']],
  ];
  for (const [type, stored, expected] of cases) {
    expect(await typesOf(craft(2, { a: timestamps(stored) }))).toEqual([type]);
    expect(await valuesOf(2, timestamps(stored))).toEqual(expected);
  }
});

test('a date in the hybrid calendar keeps its day, month and year', async () => {
  const days = column('date', [-141_427, -141_428, -719_164, -354_220, -354_221, -354_222]);
  const noSuchDay = rejected('is on a 29 February that only the Julian calendar has');
  const julian = ['1582-10-15', '1582-10-04', '0001-01-01', '1000-03-01'];
  const dates = await valuesOf(6, days);
  expect(dates).toEqual([...julian, noSuchDay, '1000-02-28']);
  expect((await valuesOf(6, days, { footer: { ...CPP, 11: 1 } }))[1]).toBe('1582-10-04');
  for (const footer of [CPP, { 11: 2 }]) expect((await valuesOf(6, days, { footer }))[1]).toBe('1582-10-14');
  expect(await valuesOf(1, timestamps([[secondsAt('1582-10-14T23:00:00')]]))).toEqual(['1582-10-04 23:00:00']);
  expect(await valuesOf(1, column('date', [2 ** 31 - 1]))).toEqual([rejected('is out of the range of dates')]);
});

test('the members of a struct or union are NULL where it is', async () => {
  const present = bits([true, false, true, true]);
  const flags = { kind: 'boolean', data: bits([true, false, true]) };
  expect(await valuesOf(4, struct({ n: column('int', [1, null, 3]), flags }, { present }))).toEqual([
    { n: 1, flags: true },
    null,
    { n: null, flags: false },
    { n: 3, flags: true },
  ]);
  const children = [{ kind: 'tinyint', data: bytes([255]) }, column('string', ['x', null])];
  expect(await valuesOf(4, { kind: 'union', present, data: bytes([1, 0, 1]), children })).toEqual([
    { tag: 1, field0: null, field1: 'x' },
    null,
    { tag: 0, field0: -1, field1: null },
    { tag: 1, field0: null, field1: null },
  ]);
});

test('a map with a NULL key, or one key twice, rejects its row', async () => {
  const twice = rejected('is a map with the same key twice');
  const long = 'a key of more than twelve bytes';
  const doubles = { kind: 'double', data: Buffer.from(Float64Array.of(1, 2, 0, -0).buffer) };
  const kinds = [
    column('int', [1, 2, 1, 1]),
    column('string', [long, `${long}.`, long, long]),
    doubles,
    struct({ key: list([1, 1, 1, 1], doubles) }),
  ];
  for (const keys of kinds) {
    expect(await valuesOf(2, map([2, 2], keys, column('int', [1, 2, 3, 4])))).toEqual([
      [
        { key: expect.anything(), value: 1 },
        { key: expect.anything(), value: 2 },
      ],
      twice,
    ]);
  }
  const many = column('int', [...Array(100).keys(), ...Array(100).keys(), 99]);
  expect(await valuesOf(2, map([100, 101], many, many))).toEqual([expect.any(Array), twice]);
  expect(await valuesOf(1, map([1], column('int', [null]), column('int', [1])))).toEqual([
    rejected('is a map with a NULL key'),
  ]);
});

test('only the streams of the selected members are read', async () => {
  const padding = column('string', ['x'.repeat(10_000)]);
  const pair = () => struct({ padding: { ...padding }, n: column('int', [7]) });
  const file = craft(1, { padding, one: pair(), many: list([1], pair()) });
  const paths = [path('ONE', 'n'), path(3, '[]', 'n'), path('absent')];
  expect(await rowsOf(file, paths)).toEqual([{ one: { n: 7 }, many: [{ n: 7 }] }]);
  expect((await groupsOf(file, paths).next()).value.size).toBeLessThan(10);
  expect((await partsOf(file, paths).next()).value.columns.map(({ position }) => position)).toEqual([2, 3]);
  expect(await typesOf(file, [path('one')])).toEqual(['STRUCT("padding" VARCHAR, "n" INTEGER)']);
  expect(await rowsOf(file, [])).toEqual([{}]);
});

test('a part is a few MiB, however much a dictionary repeats', async () => {
  const indexes = Array.from({ length: 40_000 }, (_, row) => Number(row > 30_000 && row % 200 === 0));
  const heaps = [];
  let rows = 0;
  for await (const { records } of partsOf(craft(40_000, { a: dictionary(['', 'x'.repeat(2 ** 20)], indexes) }))) {
    heaps.push(records.fields[0].values.heap?.length ?? 0);
    rows += records.count;
  }
  expect([rows, heaps.reduce((sum, length) => sum + length)]).toEqual([40_000, 49 * 2 ** 20]);
  expect(Math.max(...heaps)).toBeLessThanOrEqual(5 * 2 ** 20);
});
