import { expect, test } from 'vitest';
import { inline, json } from '../../src/index.ts';
import { numbers, openScratch } from './support.ts';

/** A type, a value in a file, and the value that code gets. */
const EXACT = [
  ['BIGINT', '-9223372036854775808', -(2n ** 63n)],
  ['BIGINT', '7', 7n],
  ['UBIGINT', '18446744073709551615', 2n ** 64n - 1n],
  ['HUGEINT', '170141183460469231731687303715884105727', 2n ** 127n - 1n],
  ['UINTEGER', '4294967295', 4294967295],
  ['TINYINT', '-128', -128],
  ['DECIMAL(38,9)', '12345678901234567890123456789.123456789', '12345678901234567890123456789.123456789'],
  ['DECIMAL(10,2)', '-0.5', '-0.50'],
  ['DOUBLE', '0.30000000000000004', 0.1 + 0.2],
  ['FLOAT', '0.1', Math.fround(0.1)],
  ['BOOLEAN', 'false', false],
  ['TIMESTAMP_NS', '"2024-02-29T23:59:59.123456789"', '2024-02-29 23:59:59.123456789'],
  ['TIMESTAMPTZ', '"2024-01-01T01:00:00.000001+01:00"', '2024-01-01 00:00:00.000001+00'],
  ['DATE', '"0001-01-01"', '0001-01-01'],
  ['TIME', '"12:00:00.5"', '12:00:00.5'],
  ['INTERVAL', '"3 days"', '3 days'],
  ['UUID', '"123e4567-e89b-12d3-a456-426614174000"', '123e4567-e89b-12d3-a456-426614174000'],
  ['VARCHAR', '"é\\u0000😀"', 'é\0😀'],
  ['VARCHAR', `"${'long é '.repeat(20)}"`, 'long é '.repeat(20)],
  ['VARCHAR', '""', ''],
  ['JSON', '{"a":12345678901234567890.5}', '{"a":12345678901234567890.5}'],
  ['BLOB', '"é\\\\x"', new Uint8Array([0xc3, 0xa9, 0x5c, 0x78])],
  ['BIGINT[][]', '[[9007199254740993,null],[],null]', [[9007199254740993n, null], [], null]],
  [
    'STRUCT("a" DECIMAL(20,1), "b c" DATE[])',
    '{"a":1234567890123456789.1}',
    { a: '1234567890123456789.1', 'b c': null },
  ],
  ['MAP(INT, BIGINT)', '{"1":2}', new Map([[1, 2n]])],
];

test('every type reaches code, comes back and is queried exactly', async () => {
  const { db, load } = await openScratch();
  const each = (make) => EXACT.map((item, index) => make(`c${index}`, ...item));
  const columns = each((name, type) => `${name} ${type}`);
  await db.sql(`CREATE TABLE direct (${columns}); CREATE TABLE mapped (${columns})`);
  const rows = inline(`{${each((name, _, text) => `"${name}":${text}`)}}\n{}\n`)
    .extract(json())
    .select(Object.fromEntries(each((name, type) => [name, `$${name}::${type}`])));
  const seen = [];
  expect(await load([rows.into('direct'), rows.map((row) => seen.push(row) && row).into('mapped')])).toEqual({
    counts: [2, 0, 0],
    errors: {},
  });
  const expected = [each((name, _, __, value) => [name, value]), each((name) => [name, null])].map(Object.fromEntries);
  expect(seen).toEqual(expected);
  expect(await db.sql('FROM mapped')).toEqual(expected);
  expect(await db.sql('FROM direct EXCEPT FROM mapped')).toEqual([]);
  expect(await db.sql('SELECT c0 FROM mapped WHERE c0 = $1', [-(2n ** 63n)])).toEqual([{ c0: -(2n ** 63n) }]);
  expect(await db.sql('SELECT $1 < $2 AS less, ($1, $3) AS pair FROM range($2) LIMIT 1', [9n, 10n, 2n ** 64n])).toEqual(
    [{ less: true, pair: [9n, 2n ** 64n] }],
  );
});

test('what comes back is converted strictly', async () => {
  const { db, load } = await openScratch();
  await db.sql(
    'CREATE TABLE t (i INT, b BIGINT, d DECIMAL(5,2), v VARCHAR(3), w TIMESTAMP, j JSON, l BLOB[], s STRUCT(a INT))',
  );
  const cyclic = {};
  cyclic.self = cyclic;
  const refused = [
    [{ i: 1.5 }, '"1.5"'],
    [{ i: 2 ** 31 }, '"2147483648"'],
    [{ i: Number.NaN }, '"NaN"'],
    [{ b: 2n ** 63n }, '"9223372036854775808"'],
    [{ b: 2 ** 53 }, 'too large to be exact'],
    [{ d: '1000' }, '"1000"'],
    [{ v: 'four' }, 'longer than VARCHAR(3)'],
    [{ v: '\ud800' }, 'surrogate'],
    [{ v: () => {} }, 'a function cannot be loaded'],
    [{ v: Promise.resolve('a') }, 'Promise cannot be loaded'],
    [{ w: new Date(Number.NaN) }, 'Invalid time'],
    [{ w: '2023-02-29' }, '"2023-02-29"'],
    [{ j: cyclic }, 'holds itself'],
    [{ j: [Number.POSITIVE_INFINITY] }, 'JSON has no Infinity'],
    [{ l: 'a' }, 'a string is not an array'],
    [{ s: { b: 1 } }, 'has no field b'],
    [undefined, 'must be an object, and this is undefined'],
    [new Map([['i', 1]]), 'an instance of Map'],
    ['text', 'this is a string'],
  ];
  const bytes = new Uint8Array([0, 0x5c, 0xff, 0x22]);
  const good = {
    I: 7n,
    b: '12',
    d: { toJSON: () => '1.005' },
    v: 12,
    w: new Date(1),
    j: { a: [2n ** 64n] },
    l: [bytes],
    s: { A: 1 },
  };
  const given = [...refused.map(([row]) => row), good];
  const { errors } = await load(
    numbers(given.length)
      .map(({ n }) => given[n - 1])
      .into('t'),
  );
  expect(Object.values(errors)).toEqual(refused.map(([, reason]) => expect.stringContaining(reason)));
  expect(await db.sql('FROM t')).toEqual([
    {
      i: 7,
      b: 12n,
      d: '1.01',
      v: '12',
      w: '1970-01-01 00:00:00.001',
      j: '{"a":[18446744073709551616]}',
      l: [bytes],
      s: { a: 1 },
    },
  ]);
});

test("a class's getters give their values", async () => {
  class Point {
    #n;
    constructor(n) {
      this.#n = n;
    }
    get x() {
      return this.#n;
    }
  }
  class Place extends Point {
    get Point() {
      return new Point(this.x + 1);
    }
    get unused() {
      throw new Error('not a column');
    }
  }
  const { db, load } = await openScratch();
  await db.sql('CREATE TABLE t (x INT, point STRUCT(x INT), other INT DEFAULT 5)');
  await load(
    numbers(1)
      .map(({ n }) => new Place(n))
      .into('t'),
  );
  expect(await db.sql('FROM t')).toEqual([{ x: 1, point: { x: 2 }, other: 5 }]);
});

test('a struct does not lose a member named __proto__', async () => {
  const { db, column } = await openScratch();
  expect(JSON.stringify(await column("SELECT [{'__proto__': 1}]"))).toBe('[[{"__proto__":1}]]');
  await expect(db.sql("SELECT [{'__proto__': TIME '12:00'}]")).rejects.toThrow('member named __proto__');
  expect(await column("SELECT to_json({'__proto__': 1})")).toEqual(['{"__proto__":1}']);
});
