import { expect, test } from 'vitest';
import { staged, writeParquet } from './support.ts';

test('CSV fields work anywhere in a query', async () => {
  const w = await staged(
    { 'a.csv': 'id,v\n1,"x\ny"\n2,b\n', 'd/b.csv': 'id,v\n2,c,extra\n' },
    'TYPE = CSV SKIP_HEADER = 1',
  );
  expect(await w.sql('SELECT $1, $3, METADATA$FILENAME AS f, metadata$file_row_number AS n FROM @s')).toEqual([
    { $1: '1', $3: null, f: 'a.csv', n: 0 },
    { $1: '2', $3: null, f: 'a.csv', n: 1 },
    { $1: '2', $3: 'extra', f: 'd/b.csv', n: 0 },
  ]);
  expect(await w.rows('SELECT count(*) FROM @s')).toEqual([[3]]);
  expect(await w.rows('SELECT $1, count(*) * 2 FROM @s GROUP BY $1 ORDER BY 1 DESC LIMIT 1')).toEqual([['2', 4]]);
  expect(await w.rows('SELECT sum($1::INT) FROM @s LIMIT 1')).toEqual([[5]]);
  expect(await w.rows("SELECT a.$2, b.$2 FROM @s/a a JOIN @s (FILES => ('d/b.csv')) AS b ON a.$1 = b.$1")).toEqual([
    ['b', 'c'],
  ]);
  expect(
    await w.rows('WITH q AS (SELECT $2 FROM @s/d/) SELECT * FROM q, (SELECT $1 FROM @s LIMIT 1 OFFSET 2)'),
  ).toEqual([['c', '2']]);
  expect(await w.rows("SELECT $1 FROM 'fs://in/d/' (FILE_FORMAT => 'csv')")).toEqual([['id'], ['2']]);
  expect(await w.rows('SELECT 1, @x, 2 IS DISTINCT FROM @x FROM (SELECT -2 AS x)')).toEqual([[1, 2, false]]);

  const script = 'CREATE TABLE t AS SELECT $1::INT AS id FROM @s/a';
  await w.sql(`${script}; ${script}; INSERT INTO t SELECT $1 FROM @s/d t`);
  expect(await w.column('FROM t')).toEqual([1, 2, 2]);
  expect(await w.column('DELETE FROM t USING @s/d WHERE id = $1; FROM t')).toEqual([1]);
  await expect(w.sql(script.replace('@s/a', '@s/d'))).rejects.toThrow('another definition');
  await expect(w.sql("SELECT $1 FROM @s (\n  PATTERN => '.*'\n) WHERE\n  nope")).rejects.toThrow(/^line 4, column 3/);
  expect(await w.rows('SELECT count(*) FROM duckdb_tables() WHERE temporary')).toEqual([[0]]);
});

test('in NDJSON $1 is the record', async () => {
  const line = '{"n":12345678901234567.891,"o":{"l":["p","q"]},"k y":"z"}';
  const w = await staged({ 'a.ndjson': `${line}\n` }, 'TYPE = NDJSON');
  expect(
    await w.sql("SELECT $1:n, $1:o.l[1] AS second, $1['k y'] AS k, $1:none FROM @s WHERE $1:o:l[0] = 'p'"),
  ).toEqual([{ '$1:n': '12345678901234567.891', second: 'q', k: 'z', '$1:none': null }]);
  expect(await w.sql('SELECT * FROM @s WHERE $1:n IS NOT NULL')).toEqual([{ $1: line }]);
  await expect(w.sql('SELECT $2 FROM @s')).rejects.toThrow('$1 is the whole record');
});

test('Parquet has columns, and only those that are named are read', async () => {
  const w = await staged({}, 'TYPE = PARQUET');
  await writeParquet(w.path('in/1.parquet'), "SELECT 1 AS id, {'x': [5, 6]} AS o, 1.5::FLOAT AS f");
  await writeParquet(w.path('in/2.parquet'), "SELECT 2 AS id, {'x': [7, 8]} AS o, 0.1::DOUBLE AS f");
  expect(await w.sql('SELECT *, METADATA$FILENAME AS file FROM @s/1 t')).toEqual([
    { id: 1, o: { x: [5, 6] }, f: 1.5, file: '1.parquet' },
  ]);
  expect(await w.sql('SELECT t.* EXCLUDE (o, f), $1:o:x[1] AS x FROM @s/1 t')).toEqual([{ id: 1, x: 6 }]);
  expect(await w.rows('FROM @s/1')).toEqual([[1, { x: [5, 6] }, 1.5]]);
  expect(await w.rows('SELECT $1 FROM @s/1')).toEqual([['{"id":1,"o":{"x":[5,6]},"f":1.5}']]);
  expect(await w.rows('SELECT sum(ID), max(o.x[1]), count(*) FROM @s')).toEqual([[3, 7, 2]]);
  await expect(w.sql('SELECT f FROM @s')).rejects.toThrow('2.parquet: f is DOUBLE here, and FLOAT in the first file');
  expect(await w.rows('SELECT * FROM @s/none')).toEqual([]);

  w.write('in/3.parquet', 'this is not a Parquet file');
  expect(await w.rows('SELECT id FROM @s LIMIT 1')).toEqual([[1]]);
  await expect(w.sql('SELECT id FROM @s ORDER BY id DESC LIMIT 1')).rejects.toThrow('3.parquet');
  await expect(w.sql('SELECT DISTINCT id FROM @s LIMIT 1')).rejects.toThrow('3.parquet');
});

test('infer_schema gives types that alter no value', async () => {
  const w = await staged({
    'c/1.csv':
      'zip,n,x,money,big,day,at,ok,none,mix\n007,1,1.5,12345678901234567.891,99999999999999999999,2024-02-29,2024-01-01,true,,1\n',
    'c/2.csv': 'n,x,at,mix,"a,b"\n-2,3,2024-01-01 10:00:00,x,9007199254740993\n5,4,,y,0.5\n',
    'j/1.json':
      '{"id": 1, "zip": "123", "o": {"a": 1}, "money": 0.12345678901234567891, "v": 1, "day": "2024-01-01"}\n',
    'j/2.json': '{"id": 2.5, "o": [1], "v": "x", "new": true, "day": null}\n',
  });
  const types = async (args) =>
    Object.fromEntries(await w.rows(`SELECT column_name, type FROM infer_schema(${args}) ORDER BY order_id`));
  await w.sql('CREATE FILE FORMAT headed TYPE = CSV SKIP_HEADER = 1');
  expect(Object.entries(await types("location => '@s/c/', file_format => 'headed'"))).toEqual(
    Object.entries({
      zip: 'VARCHAR',
      n: 'BIGINT',
      x: 'DOUBLE',
      money: 'DECIMAL(20,3)',
      big: 'DECIMAL(20,0)',
      day: 'DATE',
      at: 'TIMESTAMP',
      ok: 'BOOLEAN',
      none: 'VARCHAR',
      mix: 'VARCHAR',
      'a,b': 'DECIMAL(17,1)',
    }),
  );
  expect(await types("location => '@s/c/2', file_format => 'headed', max_records_pre_file => 1")).toMatchObject({
    'a,b': 'BIGINT',
  });
  expect(Object.keys(await types("location => '@s/c/2'"))).toEqual([1, 2, 3, 4, 5].map((n) => `column_${n}`));
  expect(Object.entries(await types("location => '@s/j/', file_format => 'ndjson'"))).toEqual(
    Object.entries({
      id: 'DOUBLE',
      zip: 'VARCHAR',
      o: 'JSON',
      money: 'DECIMAL(21,20)',
      v: 'VARCHAR',
      day: 'DATE',
      new: 'BOOLEAN',
    }),
  );

  await writeParquet(w.path('in/1.pq'), 'SELECT 1::INT AS a, 1::BIGINT AS b, 1.5::DECIMAL(3,1) AS c');
  await writeParquet(w.path('in/2.pq'), 'SELECT 1::BIGINT AS a, 1::DOUBLE AS b, 1::INT AS c');
  const parquet = "location => '@s', pattern => '.*pq', file_format => 'parquet'";
  expect(await types(parquet)).toEqual({ a: 'BIGINT', b: 'VARCHAR', c: 'DECIMAL(11,1)' });
  expect(await w.sql(`SELECT * FROM infer_schema(${parquet}, max_file_count => 1) LIMIT 1`)).toEqual([
    { column_name: 'a', type: 'INTEGER', nullable: true, filenames: '1.pq', order_id: 0 },
  ]);
});

test("DuckDB's SQL that looks like Databend's keeps its meaning", async () => {
  const w = await staged({ 'a.csv': '-1\n' });
  await w.sql('CREATE TABLE "end" (a INT); COPY INTO public.end FROM @s');
  expect(await w.rows('PIVOT "end" ON a USING @sum(a)')).toEqual([[1]]);
  for (const name of ['public.end', "'end'"])
    expect(await w.column(`TRUNCATE ${name}; COPY INTO "end" FROM @s; FROM "end"`)).toEqual([-1]);
  expect(await w.column('CREATE MACRO list_stage(x) AS TABLE SELECT x; FROM list_stage(2)')).toEqual([2]);
  await expect(w.sql('CREATE TEMP TABLE "end" (a INT); COPY INTO "end" FROM @s')).rejects.toThrow('temporary table');
});
