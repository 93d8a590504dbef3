import fc from 'fast-check';
import { expect, test } from 'vitest';
import { filesystem, json } from '../../src/index.ts';
import { openScratch } from './support.ts';

const sample = (arbitrary, numRuns) => fc.sample(arbitrary, { seed: 10, numRuns });

test('times, decimals and huge integers are spelled as DuckDB spells them', async () => {
  const { db } = await openScratch();
  /** Numbers of every magnitude up to a limit. */
  const upTo = (limit) => `((hash(i)::HUGEINT * (hash(-i) // 2) >> (i % 127)) % ${limit} * (i % 3 - 1))`;
  const micros = `make_timestamp(${upTo(9n * 10n ** 18n)}::BIGINT)`;
  const instants = {
    DATE: `DATE '1970-01-01' + ${upTo(2e9)}::INT`,
    TIMESTAMP: micros,
    TIMESTAMP_S: micros,
    TIMESTAMP_MS: micros,
    TIMESTAMP_NS: `make_timestamp_ns(${upTo(9n * 10n ** 18n)}::BIGINT)`,
    TIMESTAMPTZ: `make_timestamptz(${upTo(10n ** 18n)}::BIGINT)`,
  };
  const decimal = (precision, scale) =>
    `regexp_replace(format('{:05}', ${upTo(10n ** BigInt(precision))}), '(\\d{${scale}})$', '.\\1')::DECIMAL(${precision},${scale})`;
  const values = [
    ...Object.entries(instants).map(
      ([type, value]) =>
        `CASE i WHEN 0 THEN 'infinity' WHEN 1 THEN '-infinity' WHEN 2 THEN NULL ELSE (${value})::${type} END`,
    ),
    "DATE '1899-12-01' + (i * 59)::INT",
    "DATE '0001-01-01' + (i - 1500)::INT",
    ...[4, 9, 18, 38].flatMap((precision) => [0, 3].map((scale) => decimal(precision, scale))),
    upTo(10n ** 38n),
    'hash(i)::UHUGEINT * hash(-i)',
  ];
  const rows = await db.sql(
    `SELECT ${values.map((value, n) => `${value} AS v${n}, v${n}::VARCHAR AS t${n}`)} FROM range(3000) AS numbers(i)`,
  );
  for (const n of values.keys())
    expect(rows.map((row) => row[`v${n}`]?.toString() ?? null).join()).toBe(rows.map((row) => row[`t${n}`]).join());
  expect(await db.sql('SELECT -0.5::DECIMAL(2,2) AS d')).toEqual([{ d: '-0.50' }]);
});

test('rows that need no query, and the texts that are written back together, are those that SQL gives', async () => {
  const { db, folder, load } = await openScratch();
  const text = fc.string({ unit: fc.constantFrom('a', ' ', '\0', 'é', '质', '😀', '\ufeff'), maxLength: 40 });
  const fields = {
    text: ['VARCHAR', text],
    plain: ['VARCHAR', fc.string({ maxLength: 30, size: 'max' })],
    bytes: ['BLOB', text],
    flag: ['BOOLEAN', fc.boolean()],
    small: ['SMALLINT', fc.integer({ min: -999, max: 999 })],
    wide: ['UINTEGER', fc.nat()],
    big: ['HUGEINT', fc.maxSafeInteger()],
    single: ['FLOAT', fc.nat().map((n) => n / 1000)],
    price: ['DECIMAL(9,2)', fc.integer({ min: -1e8, max: 1e8 }).map((n) => n / 100)],
    at: ['TIMESTAMPTZ', fc.date({ min: new Date('0100'), max: new Date('9000'), noInvalidDate: true })],
    // A few of these are left to the strict conversion.
    odd: ['INT', fc.nat(400).map((n) => (n === 7 ? ' 7' : n === 8 ? 'bad' : n))],
  };
  const entries = Object.entries(fields);
  const records = sample(fc.record(Object.fromEntries(entries.map(([name, [, any]]) => [name, fc.option(any)]))), 2600);
  const lines = records.map((record, n) => (n % 97 === 0 ? '{\n' : `${JSON.stringify({ n, ...record })}\n`));
  for (const [index, from] of [1, 3, 300].entries())
    folder.write(`in/${index}.json`, lines.slice(from, [3, 300][index]).join(''));
  const columns = `(n INT, ${entries.map(([name, [type]]) => `"${name}" ${type}`)})`;
  await db.sql(['direct', 'every', 'some'].map((table) => `CREATE TABLE "${table}" ${columns}`).join(';'));

  const rows = filesystem({ prefix: 'in' })
    .extract(json())
    .select({
      n: '$n::INT NOT NULL',
      ...Object.fromEntries(entries.map(([name, [type]]) => [name, `$${name}::${type}`])),
    });
  const seen = { every: [], some: [] };
  // A refused row has texts in the queue by the time its last field is met.
  const through = (given, name) =>
    given.map((row) => (seen[name].push(row) && row.n % 50 === 0 ? { ...row, odd: () => {} } : row)).into(`"${name}"`);
  await load(rows.into('direct'));
  await load([through(rows, 'every'), through(rows.where('$flag'), 'some')]);
  const direct = await db.sql('FROM direct ORDER BY n');
  const loaded = direct.filter(({ n }) => n % 50 !== 0);
  const spelled = (all) => all.map((row) => JSON.stringify(row, (_, v) => (typeof v === 'bigint' ? `${v}n` : v)));
  const sorted = (all) => spelled(all.sort((left, right) => left.n - right.n));
  expect(direct.length).toBeGreaterThan(2400);
  expect(direct.map((row) => row.text)).toEqual(direct.map(({ n }) => records[n].text));
  expect(sorted(seen.every)).toEqual(spelled(direct));
  expect(sorted(seen.some.filter(({ n }) => n % 50 !== 0))).toEqual(spelled(loaded.filter(({ flag }) => flag)));
  expect(sorted(await db.sql('FROM "every"'))).toEqual(spelled(loaded));
  expect(sorted(await db.sql('FROM "some"'))).toEqual(spelled(loaded.filter(({ flag }) => flag)));
});
