import { expect, test } from 'vitest';
import { json, kafka } from '../../src/index.ts';
import { FakeKafka } from '../support/kafka-fake.ts';
import { withPostgres } from '../support/postgres.ts';
import { numbers, openScratch, range } from './support.ts';

test("a function's rows are keyed and rolled up, in order", async () => {
  const { db, load } = await openScratch();
  await db.sql(`CREATE TABLE latest (k INT PRIMARY KEY, v INT); CREATE TABLE firsts (k INT PRIMARY KEY, v INT);
    CREATE TABLE totals (k INT, mean DOUBLE)`);
  const rows = numbers(6).flatMap(({ n }) =>
    range(1, 3).map((copy) => ({ k: n === 6 ? copy : n % 2, v: n * 10 + copy })),
  );
  await load(rows.into('latest', { clauses: 'ON DUPLICATE KEY REPLACE DELETE WHEN $v::INT = 63' }));
  expect((await db.sql('FROM latest ORDER BY k')).map(Object.values)).toEqual([
    [0, 43],
    [1, 61],
    [2, 62],
  ]);
  expect((await load(rows.into('firsts', { clauses: 'ON DUPLICATE KEY SKIP' }))).counts).toEqual([3, 3, 0]);
  expect((await db.sql('FROM firsts ORDER BY k')).map(Object.values)).toEqual([
    [0, 21],
    [1, 11],
    [2, 62],
    [3, 63],
  ]);

  const rollup = (input, mean) => input.select({ k: '$k::INT', mean }).into('totals', { clauses: 'GROUP BY ALL' });
  await (await db.pipeline('r', rollup(rows, 'avg($v::INT)'))).run({ untilIdle: true });
  expect(await db.sql('SELECT mean FROM totals WHERE k = 0')).toEqual([{ mean: 32 }]);
  await db.pipeline('r', rollup(rows, 'avg($v::INT)'));
  await expect(db.pipeline('r', rollup(rows, 'max($v::INT)'), { replace: true })).rejects.toThrow('A rollup cannot be');
  await expect(load(rollup(rows.where('$v::INT > 1'), 'avg($v::INT)'))).rejects.toThrow('with filter()');
  await expect(
    load([rows.into('latest', { clauses: 'ON DUPLICATE KEY SKIP' }), rows.map(Object).into('latest')]),
  ).rejects.toThrow('same function');
});

test('a topic is looked up, deletes by its tombstones, and goes through a function to a topic and to Delta', async () => {
  const { db, column, load } = await openScratch();
  const broker = await FakeKafka.open();
  const [topic, out] = [await broker.createTopic(1), await broker.createTopic(1)];
  await broker.produce(topic, [
    { key: 'a', value: '{"n":1}' },
    { key: 'b', value: '{"n":2}' },
    { key: 'a', value: null },
  ]);
  await db.sql(`CREATE TABLE stock (sku VARCHAR PRIMARY KEY, n INT); CREATE TABLE names AS SELECT 2 AS n, 'two' AS name;
    CREATE CONNECTION bus TYPE = 'kafka' BOOTSTRAP_SERVERS = '${broker.servers}';
    CREATE CONNECTION lake TYPE = 'delta' URL = 'lake'; CREATE TABLE lake.named (id BIGINT, name VARCHAR)`);
  const records = (name) => kafka({ bootstrap_servers: broker.servers, topic: name }).extract(json());
  const messages = records(topic);
  const named = messages
    .select({ n: '$n::BIGINT', name: "LOOKUP('names', $n::INT, 'n', 'name')" })
    .map(({ n, name }) => ({ id: n + 2n ** 60n, name }));
  await load([
    messages.select({ sku: "METADATA('key')", n: '$n' }).into('stock', { clauses: 'DELETE ON TOMBSTONE' }),
    named.select({ id: '$id::BIGINT', name: '$name' }).into(`bus."${out}"`),
    named.into('lake.named'),
  ]);
  expect(await db.sql('FROM stock')).toEqual([{ sku: 'b', n: 2 }]);
  const expected = [
    { id: 2n ** 60n + 1n, name: null },
    { id: 2n ** 60n + 2n, name: 'two' },
  ];
  expect((await db.preview(records(out).select({ id: '$id::BIGINT', name: '$name' }))).rows).toEqual(expected);
  expect(await column("SELECT id FROM 'lake/named/*.parquet'")).toEqual(expected.map(({ id }) => id));
});

withPostgres('PostgreSQL', (pg) => {
  test("takes a function's rows, and refuses a record whole without another call", async () => {
    const { db, load } = await openScratch();
    const database = await pg.database();
    await database.sql('CREATE TABLE t (id serial, k INT PRIMARY KEY, v numeric CHECK (v <> 31.5))');
    await db.sql(`CREATE CONNECTION pg TYPE = 'postgres' URL = '${database.url}'`);
    let calls = 0;
    const rows = numbers(4).flatMap(({ n }) => ++calls && [0, 1].map((k) => ({ k: k * n, v: `${n}${k}.5` })));
    await expect(load(rows.into('pg.public.t'))).rejects.toThrow('List the columns to load');
    const { counts, errors } = await load(
      rows.into('pg.public.t', { columns: ['k', 'v'], clauses: 'ON DUPLICATE KEY UPDATE v = v + VALUES(v)' }),
    );
    expect([counts, Object.keys(errors), calls]).toEqual([[3, 0, 1], ['3'], 4]);
    expect(await database.column('SELECT v FROM t ORDER BY k')).toEqual(['71.5', '11.5', '21.5', '41.5']);
  });
});
