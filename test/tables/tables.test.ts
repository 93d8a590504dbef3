import { expect, test } from 'vitest';
import { referencePage, statement } from '../support/reference.ts';
import { Workspace } from '../support/workspace.ts';

const typesOf = (workspace, table) => workspace.column(`SELECT column_type FROM (DESCRIBE ${table})`);

test("the vendors' printed tables are made, and made again by a rerun without losing rows", async (context) => {
  const workspace = await Workspace.open();
  const script = [
    statement(referencePage(context, 'ocient-parquet-from-s3'), 'CREATE TABLE public'),
    statement(referencePage(context, 'singlestore-json-from-s3'), 'CREATE TABLE employees'),
  ].join(';');
  await workspace.sql(script);
  await workspace.sql(`INSERT INTO employees VALUES ('Müller', 'A', 1, 'x', NULL, true, '[]')`);
  await workspace.sql(script);
  expect(await workspace.column(`SELECT age FROM employees WHERE lastname = 'MULLER'`)).toEqual([1]);
  expect((await typesOf(workspace, 'orders')).slice(0, 2)).toEqual(['TIMESTAMP', 'INTEGER']);
});

test("a vendor's type takes its own values and no others", async () => {
  const workspace = await Workspace.open();
  const cases = {
    POINT: [
      ['POINT (1 2)', 'POINT EMPTY'],
      ['LINESTRING (1 2, 3 4)', 'POINT Z (1 2 3)'],
    ],
    ST_LINESTRING: [['LINESTRING (1 2, 3 4)'], ['POINT (1 2)']],
    POLYGON: [['POLYGON ((0 0, 1 0, 0 1, 0 0))'], ['MULTIPOLYGON (((0 0, 1 0, 0 1, 0 0)))']],
    IPV4: [['10.0.0.255'], ['10.0.0.256', '10.0.0', '010.0.0.1', '::1']],
    IP: [
      [
        '10.0.0.1',
        '::',
        '::1',
        'fe80::',
        '1:2:3:4:5:6:7:8',
        '1:2:3:4:5:6::8',
        '::ffff:10.0.0.1',
        '1:2:3:4:5:6:1.2.3.4',
      ],
      ['', ':::', '1::2::3', '1:2:3:4:5:6:7', '1:2:3:4::5:6:7:8', '12345::', '::1.2.3', 'g::'],
    ],
    'HASH(2)': [['ab'], ['a', 'abc']],
    'VARBINARY(2)': [['a', 'ab'], ['abc']],
    BYTE: [['-128'], ['128']],
    'INT(10) UNSIGNED': [['4294967295'], ['-1']],
    'DECIMAL(4, 1) UNSIGNED': [['0.5'], ['-0.5']],
    YEAR: [['2024'], ['24']],
  };
  for (const [type, [good, bad]] of Object.entries(cases)) {
    await workspace.sql(`CREATE OR REPLACE TABLE t (a ${type}); INSERT INTO t VALUES (NULL)`);
    await workspace.sql(`INSERT INTO t VALUES ${good.map((value) => `('${value}')`)}`);
    for (const value of bad)
      await expect(workspace.sql(`INSERT INTO t VALUES ('${value}')`), value).rejects.toThrow(/CHECK|convert/);
  }
});

test("a pipeline loads vendors' columns, and rejects what they refuse", async () => {
  const workspace = await Workspace.open();
  const { errors } = await workspace.load({
    columns: `id BIGINT AUTO_INCREMENT PRIMARY KEY, name VARCHAR(5) COLLATE utf8mb4_general_ci COMMENT 'who' UNIQUE KEY,
      place POINT, tags ARRAY(FLOAT64), pair TUPLE(x INT, y STRING)`,
    format: 'json',
    select: '$name, $place, $tags, $pair',
    content: `{"name": "René", "place": "POINT (1 2)", "tags": [1.5], "pair": {"x": 1, "y": "a"}}
      {"name": "RENE"}
      {"name": "Robert"}
      {"name": "Ada", "place": "LINESTRING (1 2, 3 4)"}`,
  });
  expect(await workspace.sql('SELECT name, place::TEXT AS place, tags, pair FROM t')).toEqual([
    { name: 'René', place: 'POINT (1 2)', tags: [1.5], pair: { x: 1, y: 'a' } },
  ]);
  expect(
    errors
      .toSorted((a, b) => a.line - b.line)
      .map(({ message }) => /duplicate key|longer|CHECK/i.exec(message)[0].toLowerCase()),
  ).toEqual(['duplicate key', 'longer', 'check']);
});

test("a table's collation, comments and counter hold", async () => {
  const workspace = await Workspace.open();
  const create = `CREATE TABLE s.\`a b\` (\`id\` int(11) NOT NULL AUTO_INCREMENT, code char(3) COMMENT 'it''s', exact text COLLATE utf8mb4_bin,
    PRIMARY KEY (id), UNIQUE KEY k (code, exact)) ENGINE=InnoDB AUTO_INCREMENT=40 DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_0900_as_ci COMMENT='codes'`;
  const insert = (values) => workspace.column(`INSERT INTO s."a b" (code, exact) VALUES ${values} RETURNING id`);
  await workspace.sql(`CREATE SCHEMA s; ${create}`);
  expect(await insert(`('e', 'x'), ('é', 'x'), ('e', 'X')`)).toEqual([40, 41, 42]);
  await workspace.reopen();
  await workspace.sql(create);
  expect(await insert(`('f', 'x')`)).toEqual([43]);
  await expect(insert(`('E', 'x')`)).rejects.toThrow(/duplicate key/i);
  await expect(workspace.sql(`INSERT INTO s."a b" (id) VALUES (0)`)).rejects.toThrow('CHECK');
  expect(
    await workspace.column(`SELECT comment FROM duckdb_tables() WHERE table_name = 'a b'
      UNION ALL SELECT comment FROM duckdb_columns() WHERE table_name = 'a b' AND column_name = 'code'`),
  ).toEqual(['codes', "it's [penstock: VARCHAR(3)]"]);
  await expect(workspace.sql(create.replace('char(3)', 'char(4)'))).rejects.toThrow('another definition');

  await workspace.sql(create.replace('CREATE', 'CREATE OR REPLACE'));
  expect(await insert(`('e', 'x')`)).toEqual([40]);
  await expect(insert(`('E', 'x')`)).rejects.toThrow(/duplicate key/i);
  await workspace.sql(`DROP TABLE s."a b"; ${create}`);
  expect(await insert(`('e', 'x')`)).toEqual([40]);
});

test('a renamed table keeps its counter when another takes its name', async () => {
  const workspace = await Workspace.open();
  const create = 'CREATE TABLE t (id INT AUTO_INCREMENT, a INT)';
  await workspace.sql(`${create}; INSERT INTO t (a) VALUES (1); ALTER TABLE t RENAME TO old; ${create}`);
  expect(await workspace.column('INSERT INTO old (a) VALUES (1) RETURNING id')).toEqual([2]);
  expect(await workspace.column('INSERT INTO t (a) VALUES (1) RETURNING id')).toEqual([1]);
});

test('ALTER TABLE adds a column in the same syntax', async () => {
  const workspace = await Workspace.open();
  await workspace.sql(`CREATE TABLE t (a INT); ALTER TABLE t ADD \`b\` TINYINT(3) UNSIGNED COMMENT 'x';
    ALTER TABLE t ADD COLUMN c MEDIUMTEXT CHARACTER SET utf8 COLLATE utf8_general_ci DEFAULT 'A'; INSERT INTO t (a) VALUES (1)`);
  expect(await typesOf(workspace, 't')).toEqual(['INTEGER', 'UTINYINT', 'VARCHAR']);
  expect(await workspace.column(`SELECT c = 'a' FROM t`)).toEqual([true]);
  await expect(workspace.sql('ALTER TABLE t ADD p POINT')).rejects.toThrow('Declare it as GEOMETRY');
  await expect(workspace.sql('ALTER TABLE t ADD p INT AFTER a')).rejects.toThrow('only as the last');
});

test("a user's type keeps its name, and a mistake keeps its place", async () => {
  const workspace = await Workspace.open();
  await workspace.sql('CREATE TYPE point AS STRUCT(x INT); CREATE TABLE t (a point); CREATE TABLE u (a point, b BYTE)');
  expect(await typesOf(workspace, 't')).toEqual(['STRUCT(x INTEGER)']);
  expect(await typesOf(workspace, 'u')).toEqual(['STRUCT(x INTEGER)', 'TINYINT']);
  await expect(
    workspace.sql(`SELECT 1;\nCREATE TABLE v (é IP,\n SHARD KEY (\n), b POLYGON, c INT oops)`),
  ).rejects.toThrow('line 4, column 21: syntax error at or near "oops"');
});
