import { existsSync } from 'node:fs';
import { expect, test } from 'vitest';
import { Workspace } from '../support/workspace.ts';

const setupIn = (workspace) => `
  CREATE TABLE t (id INT); CREATE TABLE events AS SELECT 1 AS id; CREATE SEQUENCE numbers;
  CREATE PIPELINE p SOURCE FILESYSTEM PREFIX 'in' EXTRACT FORMAT csv INTO t SELECT $1 AS id;
  START PIPELINE p ERROR LIMIT -1;
  CREATE STAGE st URL = 'fs://${workspace.path('in')}/';
  CREATE VIEW fine AS SELECT id + 1 AS id FROM t; CREATE MACRO twice(x) AS x * 2;
  CREATE VIEW on_file AS FROM read_csv('private.csv'); CREATE VIEW on_view AS FROM on_file;
  CREATE VIEW on_name AS FROM 'private.csv'; CREATE VIEW on_own AS FROM _penstock.pipelines;
  CREATE MACRO file_rows() AS TABLE FROM read_text('private.csv');
  CREATE MACRO file_text() AS (SELECT content FROM read_text('private.csv'));
  CREATE MACRO next_one() AS nextval('numbers');
  CREATE DATABASE other; CREATE SCHEMA other.private; CREATE TABLE other.private.csv (id INT);
  CREATE TABLE other.public."private.csv" (id INT); CREATE TABLE other.public.u AS SELECT 5 AS id`;

const REFUSED = {
  writing: [
    'INSERT INTO t VALUES (9)',
    'UPDATE t SET id = 9',
    'TRUNCATE t',
    'DROP TABLE t',
    'CREATE TEMP TABLE u AS SELECT 1',
    'WITH x AS (INSERT INTO t VALUES (9) RETURNING *) FROM x',
    'WITH x AS (SELECT 9) INSERT INTO t FROM x',
    'SELECT 1; DELETE FROM t',
    'EXPLAIN ANALYZE DELETE FROM t',
    'EXPLAIN (ANALYZE) DELETE FROM t',
    'EXPLAIN (ANALYZE, FORMAT json) DELETE FROM t',
    `SELECT nextval('numbers')`,
    `SELECT setval('numbers', 5)`,
    'SELECT next_one()',
    'PREPARE q AS DELETE FROM t',
    'CHECKPOINT',
    'FROM checkpoint()',
    'CALL enable_logging()',
    `SELECT write_log('x')`,
    'BEGIN TRANSACTION READ WRITE; DELETE FROM t',
    `COPY t TO 'out.csv'`,
    `EXPORT DATABASE 'out.csv'`,
    `ATTACH 'out.csv' AS x`,
    'INSTALL httpfs',
    'LOAD json',
    'SET threads = 1',
    'PRAGMA enable_profiling',
  ],
  files: [
    `FROM read_csv('private.csv')`,
    `FROM system.main."READ_TEXT"('private.csv')`,
    `FROM glob('*')`,
    `FROM 'private.csv'`,
    'FROM private.csv',
    `FROM t, 'private.csv'`,
    `WITH "private.csv" AS (FROM "private.csv") FROM "private.csv"`,
    `DESCRIBE 'private.csv'`,
    `SUMMARIZE 'private.csv'`,
    `SHOW 'private.csv'`,
    `EXPLAIN FROM 'private.csv'`,
    `PIVOT 'private.csv' ON hush`,
    `UNPIVOT 'private.csv' ON hush`,
    `SELECT 1 ORDER BY (FROM 'private.csv')`,
    `FROM range((SELECT count(*) FROM 'private.csv'))`,
    `SELECT ST_AsText((SELECT hush FROM 'private.csv'))`,
    `FROM query('FROM ''private.csv''')`,
    `FROM query_table('private.csv')`,
    `FROM histogram('private.csv', hush)`,
    `FROM json_execute_serialized_sql(json_serialize_sql('FROM ''private.csv'''))`,
    `SELECT ('FROM ''private.csv''').json_serialize_plan()`,
    `COPY t FROM 'private.csv'`,
    'FROM on_view',
    'FROM on_name',
    'FROM file_rows()',
    'SELECT file_text()',
    'SELECT /* \0 */ 1',
  ],
  secrets: [
    `SELECT current_setting('home_directory')`,
    'SHOW http_proxy_password',
    'FROM pg_settings',
    'FROM duckdb_secrets()',
    'FROM duckdb_logs',
    'FROM _penstock.pipelines',
    'FROM warehouse._PENSTOCK.definitions',
    'FROM on_own',
    'USE warehouse._penstock; FROM horizons',
    'EXPORT PIPELINE p',
    'SHOW CONNECTIONS',
  ],
  pipelines: [
    'PREVIEW PIPELINE p',
    'TEST PIPELINE p',
    'START PIPELINE p',
    'STOP ALL PIPELINES',
    'DROP PIPELINE p',
    'CREATE DATABASE more',
    'LIST @st',
    'SELECT $1 FROM @st',
    'COPY INTO t FROM @st',
  ],
};

const ALLOWED = {
  'SELECT sum(twice(id)) FROM fine': [[4]],
  'FROM events': [[1]],
  'FROM warehouse.t JOIN public.t AS b USING (id)': [[1]],
  'FROM other.u': [[5]],
  'USE other; FROM u': [[5]],
  'WITH RECURSIVE r AS (SELECT 1 AS n UNION ALL SELECT n + 1 FROM r WHERE n < 3) SELECT max(n) FROM r': [[3]],
  'SELECT raw FROM sys.pipeline_errors': [['x']],
  'SELECT status FROM information_schema.pipeline_status': [['COMPLETED']],
  'SELECT count(*) > 0 FROM sys.pipeline_events': [[true]],
  "SELECT count(*) FROM information_schema.columns WHERE table_name = 't'": [[1]],
  'SELECT column_name FROM (DESCRIBE t)': [['id']],
  'BEGIN; SELECT now() IS NULL, 1e400 > 0, id.abs(), [1].list_sum() FROM t; COMMIT': [[false, true, 1, 1]],
  "SELECT ST_X(ST_Point(1, 2)), TO_DATE('20200102', 'yyyyMMdd', 'java')": [[1, '2020-01-02']],
};

test('the read-only token can query, and cannot write, read files or see secrets', async () => {
  const workspace = await Workspace.open();
  workspace.writeOld('in/a.csv', '1\nx\n');
  workspace.write('private.csv', 'hush\nPOINT (1 2)\n');
  await workspace.run(setupIn(workspace));
  const open = async () => {
    let answer = {};
    const take = ({ rows, fault }) => Object.assign(answer, rows && { rows }, fault);
    const session = await workspace.attachment.engine.connect(take, false, { isReadOnly: true, streams: true });
    const run = async (text) => {
      answer = {};
      await session.execute({ text, directory: workspace.root });
      return answer;
    };
    return { session, run };
  };
  const attempt = async (text) => {
    const { session, run } = await open();
    return run(text).finally(() => session.close());
  };

  for (const text of Object.values(REFUSED).flat())
    expect.soft(await attempt(text), text).toMatchObject({ kind: 'denied' });
  for (const [text, rows] of Object.entries(ALLOWED)) expect.soft(await attempt(text), text).toEqual({ rows });
  for (const text of [
    'SHOW TABLES',
    'SHOW PIPELINES',
    'EXPLAIN ANALYZE FROM t',
    'EXPLAIN (FORMAT json) FROM t',
    'SUMMARIZE t',
  ])
    expect.soft(await attempt(text), text).toEqual({ rows: expect.any(Array) });
  expect((await attempt(`SELECT getenv('HOME')`)).rows).toBeUndefined();

  const { session, run } = await open();
  const [described] = workspace.attachment.engine.parser.parse(`FROM 'private.csv'`);
  await expect(session.describe(described, { directory: workspace.root })).rejects.toThrow('read-only token');
  await run('BEGIN; SELECT twice(1)');
  await workspace.sql(`CREATE OR REPLACE MACRO twice(x) AS (FROM 'private.csv')`);
  expect(await run('SELECT twice(1)')).toEqual({ rows: [[2]] });
  expect(await run('COMMIT; SELECT twice(1)')).toMatchObject({ kind: 'denied' });
  await session.close();
  expect(await workspace.sql(`SELECT id, nextval('numbers') AS n FROM t`)).toEqual([{ id: 1, n: 1 }]);
  expect(existsSync(workspace.path('out.csv'))).toBe(false);
});
