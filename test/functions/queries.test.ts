import { expect, test } from 'vitest';
import { Workspace } from '../support/workspace.ts';

const SQUARE = "'POLYGON((0 0,2 0,2 2,0 2,0 0))'";

async function open() {
  const workspace = await Workspace.open();
  return Object.assign(workspace, { row: async (sql) => Object.values((await workspace.sql(sql))[0]) });
}

test('an argument converts by the rules of its own type', async () => {
  const workspace = await open();
  await workspace.sql(`CREATE TABLE t AS SELECT 1.000 AS d, 2.5 AS half, 1e17 AS big, true AS b, '"7"'::JSON AS j, 0.1::FLOAT AS f,
    TIMESTAMPTZ '2020-04-03 23:30:00-02' AS ts, 9007199254740993::HUGEINT AS h, DATE '2020-04-03' AS day, 20200403 AS n, 'x'::BLOB AS bytes`);
  expect(
    await workspace.row(`SELECT INT(d), INT(b), INT(j), BIGINT(h), DECIMAL(f, 10, 9), TO_DATE(ts), TIME(ts), TIMESTAMP(day),
      TO_DATE(n, 'YYYYMMDD'), VARCHAR(bytes), hex(BINARY(bytes)), INT(NULL), INT(-5), INT(1.000), TUPLE(b, n) FROM t`),
  ).toEqual([
    1,
    1,
    7,
    '9007199254740993',
    '0.100000000',
    '2020-04-04',
    '01:30:00',
    '2020-04-03 00:00:00',
    '2020-04-03',
    'x',
    '78',
    null,
    -5,
    1,
    [true, 20200403],
  ]);
  await expect(workspace.sql('SELECT INT(half) FROM t')).rejects.toThrow('"2.5" is not a whole number');
  await expect(workspace.sql('SELECT BIGINT(big) FROM t')).rejects.toThrow('not an exact whole number');
  await expect(workspace.sql('SELECT INT(day) FROM t')).rejects.toThrow('DATE does not convert to INTEGER');
  expect(await workspace.row("SELECT TRY(INT(half)), TRY(INT('x')), IF(b, 1, INT('x')) FROM t")).toEqual([
    null,
    null,
    1,
  ]);
});

test('calls work wherever an expression does, and columns are named as written', async () => {
  const workspace = await open();
  await workspace.sql("CREATE TABLE t AS SELECT * FROM (VALUES ('1'), ('1'), ('2')) AS v(a)");
  expect(
    await workspace.sql('SELECT INT(a) + 1, sum(INT(a)) total, INT(count(*)) AS n FROM t GROUP BY int( A ) ORDER BY 1'),
  ).toEqual([
    { 'INT(a) + 1': 2, total: 2, n: 2 },
    { 'INT(a) + 1': 3, total: 2, n: 1 },
  ]);
  expect(
    await workspace.row(
      "SELECT DISTINCT ON (1) INT((SELECT max(a) FROM t)), list_transform(['3'], lambda x: INT(x)), y: BYTE(4)",
    ),
  ).toEqual([2, [3], 4]);
  await workspace.sql(`CREATE SEQUENCE s; CREATE TABLE u (n) AS SELECT INT(nextval('s')) FROM t;
    INSERT INTO u SELECT INT(a || '0') FROM t WHERE INT(a) = 2; UPDATE u SET n = INT('9') WHERE n = 1;
    COPY (SELECT BIGINT(n) AS n FROM u) TO 'out.csv'`);
  expect(await workspace.column(`FROM '${workspace.path('out.csv')}' ORDER BY 1`)).toEqual([2, 3, 9, 20]);
});

test("DuckDB's own statements keep their meaning", async () => {
  const workspace = await open();
  expect(
    await workspace.row(`SELECT 1.239::DECIMAL(10,2), CAST('abcdefg' AS VARCHAR(5)), VARCHAR(5) 'x', 'A'::CHAR(65), to_timestamp(1.5),
      DATE('19-02-11'), length(uuid()::TEXT), lpad('a', 2, '-'), element_at(MAP {1: 2}, 1), 'INT(x)',
      CAST(NULL AS MAP(VARCHAR(5), FLOAT(24))), NULL::STRUCT(a VARCHAR(5), b TIMESTAMP(3)), INT('1')`),
  ).toEqual([
    '1.24',
    'abcdefg',
    'x',
    'A',
    '1970-01-01 00:00:01.5+00',
    '0019-02-11',
    36,
    '-a',
    [2],
    'INT(x)',
    null,
    null,
    1,
  ]);
  await workspace.sql(`CREATE TABLE point (x INT, y VARCHAR(5)); INSERT INTO point (x) VALUES (1);
    CREATE TYPE code AS VARCHAR(5); CREATE VIEW polygon (n) AS SELECT 2`);
  expect(
    await workspace.row(
      'WITH a AS (FROM point), ip(n) AS (FROM polygon) SELECT x, n, m, k FROM a, ip, (SELECT 3) byte(m), range(1) AS locate(k)',
    ),
  ).toEqual([1, 2, 3, 0]);
  await expect(workspace.sql("SELECT 'x'::BOOLEAN")).rejects.toThrow("Could not convert string 'x' to BOOL");
});

test("a user's macro wins over a function of ours, for as long as it exists", async () => {
  const workspace = await open();
  const sql = "SELECT locate('b', 'ab')";
  expect(await workspace.column(sql)).toEqual([2]);
  expect(await workspace.column(`BEGIN; CREATE TEMP MACRO locate(a, b) AS 7; ${sql}`)).toEqual([7]);
  expect(await workspace.column(`ROLLBACK; ${sql}`)).toEqual([2]);
  await workspace.sql('CREATE MACRO locate(a, b) AS 8; CREATE MACRO lpad(a, b) AS 1');
  await workspace.reopen();
  expect(await workspace.column(sql)).toEqual([8]);
  const { rows } = await workspace.load({
    columns: 'n INT',
    format: 'csv',
    select: "locate('b', $1) * lpad($1, 3)",
    content: 'ab\n',
  });
  expect(rows).toEqual([[8]]);
});

test('views and macros work after a restart, in a transaction and in a pipeline, and their script can be rerun', async () => {
  const workspace = await open();
  const script = `CREATE MACRO inside(x) AS ST_CONTAINS(${SQUARE}, ST_POINT(x, 1));
    CREATE VIEW v AS SELECT INT('1') AS n, ST_CONTAINS(${SQUARE}, 'POINT(1 1)') AS is_in`;
  await workspace.sql(script);
  await workspace.reopen();
  expect(await workspace.row('FROM v')).toEqual([1, true]);
  await workspace.reopen();
  expect(await workspace.row('BEGIN; SELECT abs(1); SELECT inside((SELECT 3)) FROM v; COMMIT')).toEqual([false]);
  await workspace.reopen();
  const { rows } = await workspace.load({
    columns: 'b BOOLEAN',
    format: 'csv',
    select: 'inside($1)',
    content: '1\n3\n',
  });
  expect(rows).toEqual([[true], [false]]);
  expect(await workspace.row(`${script}; FROM v`)).toEqual([1, true]);
});

test('a mistake is shown where it was written', async () => {
  const workspace = await open();
  for (const [sql, message] of [
    ["SELECT 1;\nSELECT INT('1'), 'é',\n  nosuch", 'line 3, column 3: Referenced column "nosuch"'],
    ['SELECT INT(abs(nosuch))', 'line 1, column 16: Referenced column "nosuch"'],
    ["SELECT 1, INT('x')", 'line 1, column 11: "x" is not a number'],
    ['SELECT 1; SELECT ST_X(1, 2)', 'line 1, column 18: ST_X takes 1 argument.'],
    ["SELECT TO_DATE('1', a) FROM (SELECT 'YYYY' AS a)", 'must be a string in single quotes'],
    ["SELECT TO_CHAR(now(), 'yyyy-mm-dd hh:mm')", 'Minutes are MI'],
    ["SELECT TO_CHAR(now(), 'dd MMMM')", '"MMM" is not supported in a SQL pattern'],
    ["SELECT TO_CHAR(1, '999')", 'For numbers, use format()'],
    ["SELECT TO_CHAR(now(), 'YYYY Q')", '"Q" is not supported'],
  ])
    await expect(workspace.sql(sql)).rejects.toThrow(message);
});
