import { readdirSync, rmSync } from 'node:fs';
import { expect, test } from 'vitest';
import { Workspace } from '../support/workspace.ts';

const define = (name, into, select = '$1', verb = 'CREATE') =>
  `${verb} PIPELINE ${name} SOURCE FILESYSTEM PREFIX 'in' EXTRACT FORMAT csv INTO ${into} SELECT ${select};`;
const files = (workspace) => readdirSync(workspace.path('data/databases')).filter((name) => !name.endsWith('.wal'));

async function open() {
  const workspace = await Workspace.open();
  workspace.writeOld('in/a.csv', '1\n2\n');
  return workspace;
}

test('each has its own tables and pipelines, through reruns and the loss of the catalog', async () => {
  const workspace = await open();
  const part = (select) => `CREATE TABLE t (v INT, note VARCHAR(2)); CREATE VIEW total AS SELECT sum(v) FROM t;
    ${define('p', 't', `${select} AS v`)} START PIPELINE p;`;
  const script = `${part('$1')} CREATE DATABASE Shop; USE shop; ${part('$1 * 10')}`;
  for (const between of [() => {}, () => rmSync(workspace.path('data/state'), { recursive: true }), () => {}]) {
    expect(await workspace.run(script)).toBe(true);
    expect(await workspace.sql('SELECT (FROM total) AS here, (FROM warehouse.total) AS there')).toEqual([
      { here: 30, there: 3 },
    ]);
    await workspace.reopen(between);
  }
  expect(await workspace.column('SHOW DATABASES')).toEqual(['Shop', 'sys', 'warehouse']);
  expect(await workspace.sql('SHOW PIPELINES')).toMatchObject([
    { database_name: 'Shop', pipeline_name: 'p', table_names: ['public.t'] },
    { database_name: 'warehouse', pipeline_name: 'p' },
  ]);
  await expect(workspace.sql('CREATE DATABASE SHOP', { repeatable: false })).rejects.toThrow('Shop already exists');
  await workspace.sql('CREATE DATABASE IF NOT EXISTS shop; DROP PIPELINE shop.p', { repeatable: false });
  expect(await workspace.column('SELECT database_name FROM sys.pipelines')).toEqual(['warehouse']);
  await expect(workspace.sql('USE shop; START PIPELINE p')).rejects.toThrow('Did you mean warehouse.p?');
});

test('db.t is db.public.t wherever a table is meant, and nowhere else', async () => {
  const workspace = await open();
  await workspace.run(`CREATE DATABASE shop; CREATE SCHEMA IF NOT EXISTS shop.raw; CREATE TABLE shop.raw.t (v INT);
    CREATE SEQUENCE shop.ids; CREATE TABLE shop.t (v INT, w VARCHAR(1)); CREATE INDEX i ON shop.t (w);
    INSERT INTO shop.t VALUES (5, 'x'); UPDATE shop.t SET v = 6;
    ${define('p', 'shop.t', '$1 AS v')} ${define('shop.q', 'shop.raw.t')} ${define('shop.r', 't', "3 AS v, 'long' || $1 AS w")}
    START PIPELINE p; START PIPELINE shop.q; START PIPELINE shop.r ERROR LIMIT -1`);
  expect(await workspace.column('FROM shop.public.t')).toEqual([6, 1, 2]);
  expect(
    await workspace.sql('SELECT database_name, pipeline_name, column_name FROM sys.pipeline_errors LIMIT 1'),
  ).toEqual([{ database_name: 'shop', pipeline_name: 'r', column_name: 'w' }]);
  expect(await workspace.status()).toMatchObject({ table_names: ['shop.public.t'], records_loaded: 2 });
  expect(
    await workspace.sql(`SELECT 'FROM shop.t' AS text, shop.t, extract(year FROM shop.day) AS year, count(*) AS n
      FROM (SELECT 7 AS t, DATE '2020-01-01' AS day) shop, shop.t a JOIN shop.raw.t b USING (v)
      WHERE 1 IS DISTINCT FROM shop.t GROUP BY text, shop.t, shop.day`),
  ).toEqual([{ text: 'FROM shop.t', t: 7, year: 2020, n: 2 }]);

  const both = `${define('both_', 'shop.t', '$1 AS v').slice(0, -1)} INTO t SELECT $1`;
  await expect(workspace.sql(`CREATE TABLE t (v INT); ${both}`)).rejects.toThrow('not of shop and warehouse');
  await expect(workspace.sql(define('p', 't', '$1', 'CREATE OR REPLACE'))).rejects.toThrow(
    'kept with its tables in database shop',
  );
  await expect(workspace.sql('DROP DATABASE shop')).rejects.toThrow('DROP PIPELINE warehouse.p first');
  await expect(workspace.sql('DETACH shop')).rejects.toThrow('stays attached');
});

test("db.t is also found in a bracketed join, a comment and a vendor's CREATE TABLE", async () => {
  const workspace = await open();
  await workspace.sql(`CREATE DATABASE shop;
    CREATE TABLE shop.t (v VARCHAR(2) COLLATE utf8_general_ci UNIQUE COMMENT 'old') COMMENT = 'whole';
    COMMENT ON COLUMN shop.t.v IS 'new'; INSERT INTO shop.t VALUES ('a')`);
  expect(await workspace.column('FROM (shop.t JOIN shop.t u USING (v))')).toEqual(['a']);
  expect(await workspace.column('DELETE FROM shop.t USING shop.t u WHERE false; FROM shop.t')).toEqual(['a']);
  await expect(workspace.sql("INSERT INTO shop.t VALUES ('A')")).rejects.toThrow('uplicate key');
  expect(await workspace.column("SELECT comment FROM duckdb_columns() WHERE table_name = 't'")).toEqual([
    expect.stringMatching(/^new/),
  ]);
});

test("a default uses its own database's sequence", async () => {
  const workspace = await open();
  await workspace.run(`CREATE SEQUENCE ids START 100; CREATE DATABASE shop; USE shop; CREATE SEQUENCE ids;
    CREATE TABLE t (id INT DEFAULT nextval('ids'), v INT);
    ${define('p', 't', '$1 AS v')} START PIPELINE p FOREGROUND; ${define('q', 't', 'DEFAULT AS id, $1 AS v')} START PIPELINE q`);
  expect(await workspace.column('SELECT id FROM t')).toEqual([1, 2, 3, 4]);
});

test('dropping one stops and forgets its pipelines, and the name then starts afresh', async () => {
  const workspace = await open();
  const script = `CREATE DATABASE shop; USE shop; CREATE TABLE t (v INT); ${define('p', 't', '$1', 'CREATE CONTINUOUS')} START PIPELINE p`;
  for (let round = 0; round < 2; round++) {
    await workspace.sql(script);
    await expect.poll(() => workspace.column('FROM t')).toEqual([1, 2]);
    expect(await workspace.errors()).toEqual([]);
    await workspace.sql('DROP DATABASE shop; DROP DATABASE IF EXISTS shop');
    expect(await workspace.column('SELECT current_database()')).toEqual(['warehouse']);
    expect([await workspace.sql('FROM sys.pipeline_events'), files(workspace)]).toEqual([[], []]);
  }
  await expect(workspace.sql('DROP DATABASE shop')).rejects.toThrow('There is no database shop');
  await expect(workspace.sql('DROP DATABASE warehouse')).rejects.toThrow('default database');
});

test('a name is text, and never a path', async () => {
  const workspace = await open();
  const name = `"../a.b'c ""é%"`;
  await workspace.run(
    `CREATE DATABASE ${name}; USE ${name}; CREATE TABLE t (v INT); ${define('p', 't')} START PIPELINE p`,
  );
  await workspace.reopen();
  expect(await workspace.column(`FROM ${name}.t`)).toEqual([1, 2]);
  expect(await workspace.status()).toMatchObject({ database_name: `../a.b'c "é%`, records_loaded: 2 });
  await workspace.sql("ATTACH ':memory:' AS other; CREATE SCHEMA s");
  for (const taken of ['sys', 'PUBLIC', 'other', 's', 'information_schema', 'temp'])
    await expect(workspace.sql(`CREATE DATABASE ${taken}`)).rejects.toThrow(`${taken} is the name of`);
  await expect(workspace.sql(`CREATE SCHEMA ${name}`)).rejects.toThrow('is the name of a database');
  await expect(workspace.sql(`CREATE DATABASE ${'x'.repeat(65)}`)).rejects.toThrow('1 to 64 bytes');
  expect(files(workspace)).toEqual(['%2e%2e%2fa%2eb%27c%20%22%c3%a9%25.duckdb']);
  expect(await workspace.column('USE other; CREATE TABLE u AS SELECT 1; FROM other.u')).toEqual([1]);
});

test('AUTO_INCREMENT counts in a table of any database and schema', async () => {
  const workspace = await open();
  await workspace.sql('CREATE DATABASE shop; CREATE SCHEMA raw; CREATE SCHEMA shop.raw');
  for (const table of ['t', 'raw.t', 'shop.t', 'shop.raw.t'])
    await workspace.sql(
      `CREATE OR REPLACE TABLE ${table} (id INT AUTO_INCREMENT); INSERT INTO ${table} DEFAULT VALUES`,
    );
  await workspace.reopen();
  for (const table of ['t', 'raw.t', 'shop.t', 'shop.raw.t'])
    expect(await workspace.column(`INSERT INTO ${table} DEFAULT VALUES; FROM ${table}`)).toEqual([1, 2]);
});

test("a load uses its own database's macros and types", async () => {
  const workspace = await open();
  const macro = (factor) =>
    `CREATE TABLE factor AS SELECT ${factor} AS n; CREATE MACRO scaled(x) AS x * (FROM factor);`;
  const select = 'scaled($1::number)';
  await workspace.run(`${macro(100)} CREATE DATABASE shop; USE shop; ${macro(2)} CREATE TYPE number AS INT;
    CREATE TABLE t (v INT); CREATE TABLE copied (v INT); ${define('p', 't', select)}
    COPY INTO copied FROM (SELECT ${select} FROM 'fs://in/') FILE_FORMAT = (TYPE = CSV); USE warehouse`);
  for (const shown of ['TEST PIPELINE shop.p', 'START PIPELINE shop.p; FROM shop.t', 'FROM shop.copied'])
    expect(await workspace.column(shown)).toEqual([2, 4]);
});

test('REPLACE counts with the AUTO_INCREMENT of a table in another database', async () => {
  const workspace = await open();
  await workspace.sql(`CREATE DATABASE shop; CREATE TABLE shop.t (id INT AUTO_INCREMENT, v INT UNIQUE);
    CREATE PIPELINE p AS LOAD DATA FS 'in/' REPLACE INTO TABLE shop.t (v); START PIPELINE p FOREGROUND`);
  expect(await workspace.column('SELECT id FROM shop.t')).toEqual([1, 2]);
});

test.each(['"end"', 'shop."a b"'])('the statement that a failure of %s offers can be run', async (name) => {
  const workspace = await open();
  await workspace.run(`CREATE DATABASE shop; CREATE TABLE shop.t (v INT CHECK (v > 1));
    ${define(name, 'shop.t')} START PIPELINE ${name}`);
  const [advice] = /START PIPELINE .* -1/.exec(workspace.logs.at(-1));
  expect(await workspace.column(`${advice}; FROM shop.t`)).toEqual([2]);
});
