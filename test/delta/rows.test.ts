import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { quoteText } from '../../src/core/sql-text.ts';
import { dataDirectory, field, Lake } from './lake.ts';
import { duck, replay } from './replay.ts';

const filesOf = (lake) => [...replay(lake.table).files.values()];

async function statsOf(columns, query) {
  const lake = await Lake.open(`(${columns})`);
  await (await lake.hold()).load(query);
  return filesOf(lake)[0].stats;
}

test('files have the physical types that the protocol lists', async () => {
  const lake = await Lake.open(
    '(a TINYINT, b DECIMAL(5,2), c DECIMAL(12,2), d DECIMAL(30,2), e TIMESTAMPTZ, f TIMESTAMP, g INT[], h MAP(VARCHAR, BLOB))',
  );
  await (await lake.hold()).load(`SELECT ${Array(8).fill('NULL')}`);
  const schema =
    await duck(`SELECT concat_ws(' ', name, type, converted_type, regexp_extract(logical_type, 'UTC=.')) AS line
    FROM parquet_schema('${join(lake.table, filesOf(lake)[0].path)}') OFFSET 1`);
  expect(schema.map(({ line }) => line.trim())).toEqual([
    ...['a INT32 INT_8', 'b INT32 DECIMAL', 'c INT64 DECIMAL', 'd FIXED_LEN_BYTE_ARRAY DECIMAL'],
    ...['e INT64 TIMESTAMP_MICROS UTC=1', 'f INT64 TIMESTAMP_MICROS UTC=0', 'g LIST', 'list', 'element INT32 INT_32'],
    ...['h MAP', 'key_value', 'key BYTE_ARRAY UTF8', 'value BYTE_ARRAY'],
  ]);
});

test.each([
  ['BIGINT', '9223372036854775807, -1', '-1', '9223372036854775807'],
  ['DECIMAL(20,20)', "'-0.5', '0.12345678901234567891'", '-0.50000000000000000000', '0.12345678901234567891'],
  ['FLOAT', "'1.1', '0'", '-0.0', '1.100000023841858e+0'],
  ['DOUBLE', "'1', 'NaN'"],
  ['DOUBLE', "'1', 'Infinity'", '1e+0'],
  ['DATE', "'0044-03-15 (BC)', '2020-01-02'", undefined, '"2020-01-02"'],
  ['TIMESTAMPTZ', "'1969-12-31 23:59:59.9991Z'", '"1969-12-31T23:59:59.999Z"', '"1970-01-01T00:00:00.000Z"'],
  ['TIMESTAMP', "'0001-01-01', '9999-12-31 23:59:59.9999'", '"0001-01-01T00:00:00.000"'],
  ['VARCHAR', "repeat('a', 400)", `"${'a'.repeat(32)}"`, `"${'a'.repeat(31)}b"`],
  ['VARCHAR', 'repeat(chr(1114111), 33)', `"${'\u{10ffff}'.repeat(32)}"`],
  ['BOOLEAN', 'true'],
])('the bounds of %s %s', async (type, values, min, max) => {
  const bound = (text) => (text === undefined ? '{}' : `{"v":${text}}`);
  expect(await statsOf(`v ${type}`, `SELECT unnest([${values}, NULL])`)).toContain(
    `"minValues":${bound(min)},"maxValues":${bound(max)},"nullCount":{"v":1}}`,
  );
});

test('bounds hold across row groups, where one group has none', async () => {
  const stats = await statsOf(
    'd DOUBLE, s VARCHAR, t STRUCT("a.b" INT, l INT[])',
    `SELECT IF(i = 5, 'NaN', i::VARCHAR), IF(i = 5, repeat(chr(1114111), 300), 'a'), IF(i % 2 = 0, NULL, {'a.b': i, l: [1]}) FROM range(260000) AS r(i)`,
  );
  const { maxValues, minValues, nullCount, numRecords } = JSON.parse(stats);
  expect([numRecords, maxValues, minValues.t, nullCount.t]).toEqual([
    260_000,
    { t: { 'a.b': 259_999 } },
    { 'a.b': 1 },
    { 'a.b': 130_000 },
  ]);
});

test('no text lies outside its bounds', async () => {
  const unit = fc.constantFrom('a', '\0', '\x7f', 'ÿ', '\ud7ff', '\uffff', '😀', '\u{10ffff}', '"');
  const text = fc
    .tuple(unit, fc.nat(300), fc.string({ unit }))
    .map(([first, count, rest]) => first.repeat(count) + rest);
  const samples = fc.sample(fc.array(text, { minLength: 1, maxLength: 3 }), { seed: 6, numRuns: 150 });
  const lake = await Lake.open('(s VARCHAR, p INT) PARTITIONED BY (p)');
  const literal = (each) => `decode(unhex(${quoteText(Buffer.from(each).toString('hex'))}))`;
  await (await lake.hold()).load(
    `VALUES ${samples.flatMap((texts, index) => texts.map((each) => `(${literal(each)}, ${index})`))}`,
  );
  const isOrdered = (low, high) =>
    low === undefined || high === undefined || Buffer.compare(Buffer.from(low), Buffer.from(high)) <= 0;
  expect(filesOf(lake)).toHaveLength(150);
  for (const { stats, partitionValues } of filesOf(lake)) {
    const { minValues, maxValues } = JSON.parse(stats);
    for (const each of samples[partitionValues.p])
      expect(isOrdered(minValues.s, each) && isOrdered(each, maxValues.s)).toBe(true);
  }
});

test.each([
  ['VARCHAR', "'a/b %é=:'", 'a/b %é=:', 'p=a%2Fb%20%25%C3%A9%3D%3A'],
  ['VARCHAR', "repeat('x', 500)", 'x'.repeat(500), `p=${'x'.repeat(80)}`],
  ['VARCHAR', 'NULL', null, 'p=__HIVE_DEFAULT_PARTITION__'],
  ['VARCHAR', "'NULL'", 'NULL', 'p=NULL'],
  ['DECIMAL(2,2)', '-0.5', '-0.50', 'p=-0.50'],
  ['DOUBLE', "'-inf'", '-Infinity', 'p=-Infinity'],
  ['TIMESTAMPTZ', "'2020-01-01 02:00:00.5+02'", '2020-01-01T00:00:00.500000Z', 'p=2020-01-01T00%3A00%3A00.500000Z'],
  ['TIMESTAMP', "'2020-01-01'", '2020-01-01 00:00:00.000000', 'p=2020-01-01%2000%3A00%3A00.000000'],
])('a partition of %s %s', async (type, sql, value, folder) => {
  const lake = await Lake.open(`(p ${type}, n INT) PARTITIONED BY (p)`);
  await (await lake.hold()).load(`SELECT ${sql}, 1`);
  const [{ path, partitionValues }] = filesOf(lake);
  expect([partitionValues, decodeURIComponent(path).split('/')[0]]).toEqual([{ p: value }, folder]);
  expect(await lake.numbers()).toEqual([1]);
});

test('rows for too many partitions are given back, for the runtime to halve', async () => {
  const lake = await Lake.open('(n INT, p INT) PARTITIONED BY (p)');
  await expect((await lake.hold()).load('SELECT i, i FROM range(10001) AS r(i)')).rejects.toMatchObject({
    kind: 'row',
  });
});

test('values that the table cannot take fail the commit, and are named', async () => {
  const strict = { type: 'struct', fields: [field('a', 'integer', { nullable: false }), field('t', 'date')] };
  const lake = await Lake.foreign({
    fields: [
      field('n', 'integer', { nullable: false }),
      field('l', { type: 'array', elementType: strict, containsNull: false }),
      field('m', { type: 'map', keyType: 'string', valueType: 'long', valueContainsNull: false }),
      field('p', 'string'),
    ],
    partitionColumns: ['p'],
  });
  const loader = await lake.hold();
  const good = { n: '1', l: "[{a: 1, t: DATE '2020-01-01'}]", m: "MAP {'a': 1}", p: "'x'" };
  const bad = [
    ['n', 'NULL'],
    ['l', '[NULL]'],
    ['l', '[{a: NULL, t: NULL}]'],
    ['l', "[{a: 1, t: DATE 'infinity'}]"],
    ['m', "MAP {'a': NULL}"],
    ['p', "''"],
  ];
  const rows = [
    ...bad.map(([name, value]) => ({ ...good, [name]: value })),
    good,
    { n: '2', l: 'NULL', m: 'NULL', p: 'NULL' },
  ].map((row) => `(${Object.values(row)})`);
  const refused = await loader.hold.findRefused(loader.rowsOf(`VALUES ${rows}`));
  expect([...refused].map(([row, { column }]) => [row, column]).sort()).toEqual(bad.map(([name], row) => [row, name]));
  for (const row of rows.slice(0, bad.length))
    await expect(loader.load(`VALUES ${row}`)).rejects.toMatchObject({ kind: 'row' });
  await loader.load(`VALUES ${rows.slice(bad.length)}`);
  expect((await lake.numbers()).sort()).toEqual([1, 2]);
  expect(readdirSync(join(dataDirectory, 'delta'))).toEqual([]);
});

test('a commit with no rows adds no file, and a keyed load is refused', async () => {
  const lake = await Lake.open();
  const loader = await lake.hold();
  await loader.load('SELECT 1 WHERE false');
  expect([lake.names(/parquet/), (await lake.hold()).position]).toEqual([[], 1]);
  await expect(loader.commit({ rows: loader.rowsOf('SELECT 1', { onDuplicate: 'replace' }) })).rejects.toMatchObject({
    kind: 'fatal',
  });
});
