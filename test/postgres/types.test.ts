import { readFileSync } from 'node:fs';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { withPostgres } from '../support/postgres.ts';

const REJECTED = Symbol('rejected');
const LONG = 'é'.repeat(300);
const same = (...values) => values.map((value) => [value, value]);
const bad = (...values) => values.map((value) => [value, REJECTED]);

/** For each type, JSON values and the text that the server then gives for them. */
const CASES = {
  smallint: [...same('-32768', '32767'), ...bad('32768', '1.5')],
  int: [...same('-2147483648'), ...bad('2147483648', '0x10')],
  bigint: same('-9223372036854775808', '9223372036854775807'),
  real: [...same('1.5', 'NaN', '-Infinity'), ...bad('1e39')],
  'double precision': same('0.1', '5e-324', '1.7976931348623157e+308'),
  'numeric(5,2)': [['1.005', '1.01'], ['-0.5', '-0.50'], ['0', '0.00'], ...bad('1000', 'x')],
  'numeric(38,10)': same('-1234567890123456789012345678.0123456789'),
  'numeric(50,3)': [...same(`${'9'.repeat(47)}.125`), ['0.0005', '0.001'], ...bad('9'.repeat(48))],
  'numeric(3,-2)': [['1250', '1300'], ...bad('100000')],
  numeric: [
    ...same(`-${'123456789'.repeat(9)}.${'0'.repeat(50)}1`, '1.500', '0', 'NaN', '-Infinity'),
    ...[
      ['1e-5', '0.00001'],
      ['+.5E3', '500'],
      ['1,234.5', '1234.5'],
      [' ', null],
    ],
    ...bad('1,234', '1.2.3', 'e5'),
  ],
  money: [['1,5', '$1.50'], ...bad('1e30')],
  boolean: [['yes', 'true'], ['0', 'false'], ...bad('maybe')],
  text: [...same('', 'abc', 'twelve bytes', 'thirteen byte', LONG, '\\N\t"😀'), ...bad('a\0b')],
  'varchar(3)': [...same('ééé'), ...bad('abcd', 'abc ')],
  'char(3)': [['a', 'a'], ...bad('abc ')],
  name: [...same('n'.repeat(63)), ...bad('n'.repeat(64))],
  '"char"': [...same('a'), ...bad('ab')],
  bytea: [['a\0é', '\\x6100c3a9']],
  date: [...same('0001-01-01', '1999-12-31', '9999-12-31'), ...bad('2023-02-29', '2020-01-01 10:00')],
  time: [...same('23:59:59.999999'), ...bad('25:00')],
  'time(1)': [['23:59:59.99', '23:59:59.9']],
  timestamp: [...same('1969-12-31 23:59:59.999999'), ['2020-01-01T02:00:00+02:00', '2020-01-01 00:00:00']],
  'timestamp(2)': [['1960-12-31 23:59:59.999', '1960-12-31 23:59:59.99']],
  'timestamptz(0)': [['2020-06-01T12:00:00.9-07:00', '2020-06-01 19:00:00+00'], ...bad('noon')],
  interval: [...same('1 year 2 mons -3 days +04:05:06.789'), ['P1DT2H', '1 day 02:00:00'], ...bad('soon')],
  uuid: [...same('00112233-4455-6677-8899-aabbccddeeff', 'ffeeddcc-bbaa-9988-7766-554433221100'), ...bad('0011')],
  json: [[{ b: 1, a: [LONG] }, `{"b":1,"a":["${LONG}"]}`]],
  jsonb: [[{ b: 1, a: null }, '{"a": null, "b": 1}'], ...bad({ a: '\0' })],
  mood: [...same('sad'), ...bad('Sad')],
  positive: [...same('1'), ...bad('0', '1.5')],
  'int[]': [[[1, null, 3], '{1,NULL,3}'], [[], '{}'], ...bad([1.5])],
  'int[][]': [
    [
      [
        [1, 2],
        [3, null],
      ],
      '{{1,2},{3,NULL}}',
    ],
    ...bad([[1, 2], [3]], [[1], null]),
  ],
  'text[]': [[['a,b', LONG, '', null], `{"a,b",${LONG},"",NULL}`], ...bad(['\0'])],
  'varchar(2)[]': [[['ab'], '{ab}'], ...bad(['ab '])],
  'numeric[]': [[['1e3', 0.25], '{1000,0.25}'], ...bad(['x'])],
  'date[]': [[['2020-02-29', null], '{2020-02-29,NULL}']],
  'mood[]': [[['ok', 'sad'], '{ok,sad}'], ...bad(['ok', 'no'])],
  'positive[]': [[[1, 2], '{1,2}'], ...bad([1, -2])],
  'inet[]': [[['10.0.0.1', '::1'], '{10.0.0.1,::1}'], ...bad(['10.0.0.256'])],
  'bit(3)': [...same('101'), ...bad('1010', '1')],
  tsquery: [['a & b', "'a' & 'b'"], ...bad('a & &')],
  daterange: same('[2020-01-01,2021-01-01)'),
  pair: [...same('(1,x)'), ...bad('(1.5,x)')],
};

const GEOMETRY_CASES = {
  geometry: [
    ...same('POINT(1 2)', 'POLYGON((0 0,1 0,1 1,0 0))'),
    ...bad('SRID=4326;POINT(1 2)', 'POLYGON((0 0,1 0,1 1,0 1))'),
  ],
  'geometry(Point,4326)': [
    ['POINT(1 2)', 'SRID=4326;POINT(1 2)'],
    ...same('SRID=4326;POINT(3 4)'),
    ...bad('SRID=3857;POINT(1 2)', 'LINESTRING(0 0,1 1)', 'POINT Z(1 2 3)'),
  ],
  geography: [['POINT(-71.1 42.3)', 'SRID=4326;POINT(-71.1 42.3)'], ...bad('POINT(10 100)')],
};

/** One table has a column for each type, and each record gives one of them. */
async function check(rig, cases, show) {
  const { database, workspace } = rig;
  const types = Object.keys(cases);
  const all = types.flatMap((type, index) =>
    cases[type].map(([given, expected]) => ({ type, index, given, expected })),
  );
  await database.sql(
    `DROP TABLE IF EXISTS t; CREATE TABLE t (line int, ${types.map((type, index) => `c${index} ${type}`)})`,
  );
  const content = all.map(({ index, given }, line) => `${JSON.stringify({ line, [`c${index}`]: given })}\n`).join('');
  const errors = await rig.load(content, `INTO pg.t SELECT $line, ${types.map((_, index) => `$c${index}`)}`, 'json');
  const rows = await database.sql(
    `SELECT line, ${types.map((_, index) => `${show(`c${index}`)} AS c${index}`)} FROM t`,
  );
  const outcomes = all.map(({ type, index, given }, line) => {
    const row = rows.find((each) => each.line === line);
    return [type, given, row ? row[`c${index}`] : REJECTED];
  });
  expect(outcomes).toEqual(all.map(({ type, given, expected }) => [type, given, expected]));
  expect(errors.map(({ line }) => line - 1)).toEqual(
    all.flatMap(({ expected }, line) => (expected === REJECTED ? line : [])),
  );
  // A point off the globe is known only by a notice.
  for (const { line, column } of errors.filter(({ message }) => !message.includes('geography')))
    expect(column, types[all[line - 1].index]).toBe(`c${all[line - 1].index}`);
  expect(workspace.logs.filter((log) => log.includes('retrying'))).toEqual([]);
}

withPostgres('types', (pg) => {
  test('each value arrives exactly or is rejected', async () => {
    const rig = await pg.open();
    await rig.database.sql(`CREATE TYPE mood AS ENUM ('ok', 'sad'); CREATE DOMAIN positive AS int CHECK (VALUE > 0);
      CREATE TYPE pair AS (n int, s text); ALTER DATABASE ${rig.database.name} SET TimeZone = 'Asia/Tokyo'`);
    const all = Object.entries(CASES);
    const byText = all.filter(([type]) => /^(money|name|"char"|interval|inet|bit|tsquery|daterange|pair)/.test(type));
    const binary = all.filter((entry) => !byText.includes(entry));
    const good = all.map(([type, cases]) => [type, cases.filter(([, expected]) => expected !== REJECTED)]);
    // One type that goes as text takes all of a table's columns through a temporary table.
    for (const entries of [binary.slice(0, 9), binary.slice(9, 21), binary.slice(21), byText, good])
      await check(rig, Object.fromEntries(entries), (column) => `${column}::text`);
  });

  test("geometry takes its column's SRID, and is never moved or relabelled", async () => {
    const rig = await pg.open();
    await rig.database.sql('CREATE EXTENSION postgis');
    for (const cases of [GEOMETRY_CASES, { ...GEOMETRY_CASES, inet: [] }])
      await check(rig, cases, (column) => (column === 'c3' ? column : `ST_AsEWKT(${column})`));
  });

  test('numbers of any length, and lists and text over many chunks, equal what the server reads from their text', async () => {
    const rig = await pg.open();
    const record = fc.record({
      n: fc.stringMatching(/^-?(\d{1,45}(\.\d{0,45})?|\.\d{1,9})(e-?\d\d?)?$/),
      s: fc.option(fc.string({ unit: 'grapheme', maxLength: 60 })),
      l: fc.option(fc.array(fc.option(fc.string({ maxLength: 30 })), { maxLength: 5 })),
    });
    const lines = fc.sample(record, { seed: 6, numRuns: 5000 }).map((each) => `${JSON.stringify(each)}\n`);
    await rig.database.sql('CREATE TABLE t (n numeric, s text, l text[], whole json)');
    expect(await rig.load(lines.join(''), 'INTO pg.t SELECT $n, $s, $l, $0 WHERE hash($n) % 5 > 0', 'json')).toEqual(
      [],
    );
    const [{ total, wrong }] = await rig.database.sql(`SELECT count(*)::int AS total, count(*) FILTER (WHERE
      (n::text, s, coalesce(to_jsonb(l), 'null')) IS DISTINCT FROM ((whole->>'n')::numeric::text, whole->>'s', (whole->'l')::jsonb))::int AS wrong FROM t`);
    expect([total > 3000, wrong]).toEqual([true, 0]);
  });

  test('a numeric takes decimal commas and computed values', async () => {
    const rig = await pg.open();
    await rig.database.sql('CREATE TABLE t (a numeric, b numeric)');
    await rig.load('1.234;x\n2,5;x\n', 'INTO pg.t SELECT $1 AS a');
    await rig.load(
      '1.234;x\n',
      'INTO pg.t SELECT $1 AS a, $1 / 1000 AS b',
      `csv FIELD_DELIMITER ';' DECIMAL_SEPARATOR ','`,
    );
    expect(await rig.load('1e999999\n', 'INTO pg.t SELECT $1 AS a')).toMatchObject([
      { message: expect.stringContaining('more digits') },
    ]);
    expect(await rig.database.column(`SELECT concat_ws(' ', a, b) FROM t`)).toEqual(['1234', '2.5', '1234 1.234']);
  });

  test('infinite dates and times stay so, and a value that fails late in a batch cuts nothing short', async () => {
    const rig = await pg.open();
    await rig.database.sql(
      'CREATE TABLE t (d date, at timestamptz(3), whole timestamp); CREATE TABLE u (s text, n int, arrival serial)',
    );
    await rig.workspace.sql(`COPY (SELECT CAST(v AS DATE) AS d, CAST(v AS TIMESTAMPTZ) AS at FROM unnest(['infinity', '-infinity']) AS t (v))
      TO '${rig.workspace.path('ends.parquet')}'`);
    await rig.load(
      readFileSync(rig.workspace.path('ends.parquet')),
      'INTO pg.t SELECT $d, $at, $at AS whole',
      'parquet',
    );
    expect(await rig.database.column('SELECT t::text FROM t')).toEqual([
      '(infinity,infinity,infinity)',
      '(-infinity,-infinity,-infinity)',
    ]);
    // The earliest that DuckDB has would wrap round, when they are counted from 2000.
    await rig.database.sql('CREATE TABLE early (d date, at timestamp)');
    const earliest = `INTO pg.early SELECT IF($1 = 'd', make_date(-2147483646), NULL), IF($1 = 'at', make_timestamp(-9223372022400000000), NULL)`;
    expect(await rig.load('d\nat\n', earliest)).toHaveLength(2);
    // Enough for the batch to be read in two pieces, with the bad value in the second.
    const content = Array.from({ length: 70_000 }, (_, n) => `${n === 60_000 ? '!' : 'YQ=='},${n}\n`).join('');
    expect(await rig.load(content, 'INTO pg.u SELECT decode(from_base64($1)) AS s, $2 AS n')).toMatchObject([
      { line: 60_001 },
    ]);
    expect(await rig.database.column(`SELECT n FROM u WHERE s = 'a' ORDER BY arrival`)).toEqual(
      [...Array(70_000).keys()].toSpliced(60_000, 1),
    );
  });
});
