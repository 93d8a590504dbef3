import { subscribe, unsubscribe } from 'node:diagnostics_channel';
import { readdirSync } from 'node:fs';
import { expect, onTestFinished, test } from 'vitest';
import { attach } from '../../src/server/attach.ts';
import { writeOrc } from '../orc/write.ts';
import { numbered, staged, writeParquet } from './support.ts';

const TABLE = 'CREATE TABLE t (id INT, v INT)';
const COPY = 'COPY INTO t FROM @s';

/** Calls `act` when a step of the commit protocol is first reached. */
function onStep(wanted, act) {
  const listener = ({ step }) => step === wanted && unsubscribe('penstock:commit', listener) && act();
  subscribe('penstock:commit', listener);
  onTestFinished(() => void unsubscribe('penstock:commit', listener));
}

test('a table remembers its files until it is dropped, replaced or truncated', async () => {
  const w = await staged({ 'a.csv': '1,1\n', 'b.csv': '2,2\n3,3', 'empty.csv': '' });
  const both = ['a.csv', 'b.csv'];
  expect(await w.sql(`${TABLE}; ${COPY} MAX_FILES = 1`)).toEqual([
    { File: 'a.csv', Rows_loaded: 1, Errors_seen: 0, First_error: null, First_error_line: null },
  ]);
  expect(await w.column(`${COPY} MAX_FILES = 1`)).toEqual(['b.csv']);
  await w.reopen();
  w.write('in/a.csv', '4,4\n');
  expect(await w.column(COPY)).toEqual([]);
  expect(w.logs.at(-1)).toMatch(/changed since: .*a\.csv\. To load again/);
  expect(await w.column("COPY INTO t FROM 'fs://in/' FILE_FORMAT = (TYPE = CSV)")).toEqual([]);
  expect(await w.column(`${COPY} FILES = ('a.csv') FORCE = TRUE; SELECT id FROM t`)).toEqual([1, 2, 3, 4]);
  w.write('other/a.csv', '5,5\n');
  expect(await w.column("COPY INTO t FROM 'fs://other/' FILE_FORMAT = (TYPE = CSV)")).toEqual(['a.csv']);

  for (const kept of [
    'DELETE FROM t',
    'BEGIN; TRUNCATE t; ROLLBACK',
    "COMMENT ON TABLE t IS 'mine'; ALTER TABLE t RENAME TO u; ALTER TABLE u RENAME TO t",
    'INSERT INTO t VALUES (0, 0); CREATE TEMP TABLE t (a INT); TRUNCATE t; DROP TABLE temp.t',
  ])
    expect(await w.column(`${kept}; ${COPY}`), kept).toEqual([]);
  for (const cleared of [
    'TRUNCATE TABLE t',
    'BEGIN; TRUNCATE t; COMMIT',
    `DROP TABLE t; ${TABLE}`,
    TABLE.replace('TABLE', 'OR REPLACE TABLE'),
  ]) {
    expect(await w.column(`${cleared}; ${COPY}`), cleared).toEqual(both);
    expect(await w.column('SELECT id FROM t')).toEqual([4, 2, 3]);
  }
  expect(await w.column('SELECT count(*) FROM _penstock.copied_files')).toEqual([2]);

  expect(await w.column('CREATE DATABASE d; CREATE TABLE d.t (id INT, v INT); COPY INTO d.t FROM @s')).toEqual(both);
  expect(await w.column(`USE d; ${COPY}`)).toEqual([]);
  expect(await w.column(`TRUNCATE d.t; ${COPY}`)).toEqual(both);
  expect(await w.column("COPY t TO 'out.csv'; COPY t FROM 'out.csv' (HEADER); SELECT count(*) FROM t")).toEqual([6]);
});

test('a SELECT fills columns by position', async () => {
  const w = await staged({ 'a.json': '{"a": {"b": [5, 6]}, "s": "x\\ty"}\n{"a": null}\n' }, 'TYPE = NDJSON');
  await w.sql('CREATE TABLE t (n INT, s VARCHAR, kept INT DEFAULT 9, place VARCHAR)');
  await w.sql(String.raw`COPY INTO t (s, n, place) FROM (
    SELECT replace(j.$1:s, '\t', '-') AS n, $1:a.b[1]::INT + 1, METADATA$FILENAME || METADATA$FILE_ROW_NUMBER FROM @s j)`);
  expect(await w.rows('FROM t')).toEqual([
    [7, 'x-y', 9, 'a.json0'],
    [null, null, 9, 'a.json1'],
  ]);

  await writeParquet(w.path('in/b.parquet'), 'SELECT range AS x, [range] AS l FROM range(3)');
  const copy = (items) =>
    `CREATE OR REPLACE TABLE u (a INT, b INT[]); COPY INTO u FROM (SELECT ${items} FROM @s/b p WHERE x > 1) FILE_FORMAT = (TYPE = PARQUET)`;
  expect(await w.rows(`${copy('*')}; FROM u`)).toEqual([[2, [2]]]);
  expect(await w.rows(`${copy('p.x, list_transform(l, lambda x: x * 2)')}; FROM u`)).toEqual([[2, [4]]]);
  await expect(w.sql(copy('y, l'))).rejects.toThrow('no field y');
});

test('ON_ERROR decides between all, nothing and the good rows', async () => {
  const w = await staged({ 'a.csv': '1,1\n', 'b.csv': '2,2\n3,x\n4\n5,5\n' });
  await w.sql(TABLE);
  await expect(w.sql(COPY)).rejects.toThrow(/b\.csv, record 2, column v: .*ON_ERROR = CONTINUE\. Nothing was loaded/);
  await expect(w.sql(`${COPY} ON_ERROR = abort_2 PURGE = TRUE`)).rejects.toThrow('b.csv, record 3');
  expect(await w.column('SELECT id FROM t')).toEqual([]);
  expect(await w.rows(`${COPY} ON_ERROR = abort_3 RETURN_FAILED_ONLY = TRUE`)).toEqual([
    ['b.csv', 2, 2, expect.stringMatching(/^column v: .*x/), 2],
  ]);
  expect(await w.column(`TRUNCATE t; ${COPY} ON_ERROR = continue PURGE = TRUE; SELECT id FROM t`)).toEqual([1, 2, 5]);
  expect(readdirSync(w.path('in'))).toEqual(['b.csv']);
  expect(w.logs.at(-1)).toMatch(/not purged, for bad records: .*b\.csv/);
});

test('a load of many batches keeps every good row, whatever comes late', async () => {
  const [count, bad] = [700_000, 690_000];
  const w = await staged({
    '1.csv': '-1,-1\n',
    '2.csv': numbered(count, { [bad]: 'x', [bad + 1]: '1e3', [bad + 2]: 5 }),
  });
  const totals = 'SELECT count(*), count(DISTINCT id), count(*) FILTER (id <> v) FROM t';
  await expect(w.sql(`${TABLE}; ${COPY}`)).rejects.toThrow(`record ${bad + 1}`);
  expect(await w.rows(totals)).toEqual([[0, 0, 0]]);
  expect((await w.rows(`${COPY} ON_ERROR = CONTINUE`))[1]).toEqual([
    '2.csv',
    count - 1,
    1,
    expect.any(String),
    bad + 1,
  ]);
  expect(await w.rows(totals)).toEqual([[count, count, 2]]);
});

test('a transaction reads what was staged after it began', async () => {
  const w = await staged({}, 'TYPE = PARQUET');
  await w.sql(TABLE);
  // Each schema is a batch of its own, with types that staging has not met.
  w.write('in/1.orc', writeOrc({ id: 'int', v: 'int' }, [{ id: 1, v: 1 }]));
  const many = Array.from({ length: 5000 }, (_, id) => ({ id, v: String(id) }));
  w.write('in/2.orc', writeOrc({ id: 'int', v: 'string' }, many));
  expect(await w.rows(`${COPY} FILE_FORMAT = (TYPE = ORC); SELECT count(*), sum(v) FROM t`)).toEqual([
    [5001, 12_497_501],
  ]);
});

test('rows that the table refuses are named, though DuckDB aborts on them', async () => {
  const w = await staged({ 'a.csv': numbered(3000), 'b.csv': '3000,1\n7,7\n3001,-1\n3002,2\n' });
  await w.sql('CREATE TABLE t (id INT PRIMARY KEY, v INT CHECK (v >= 0))');
  await expect(w.sql(COPY)).rejects.toThrow(/b\.csv, record 2, column id: \(7\) is a duplicate key/);
  expect((await w.rows(`${COPY} ON_ERROR = CONTINUE`)).map((row) => row.slice(0, 3))).toEqual([
    ['a.csv', 3000, 0],
    ['b.csv', 2, 2],
  ]);
  expect(await w.column('SELECT count(*) FROM t')).toEqual([3002]);
});

test('two at once load each file once, and one that is cancelled loads nothing', async () => {
  const w = await staged({ 'a.csv': numbered(1000), 'b.csv': numbered(1000) });
  await w.sql(TABLE);
  onStep('committed', () => w.attachment.client.cancel());
  await expect(w.sql(COPY)).rejects.toThrow('cancelled');
  expect(await w.column('SELECT count(*) FROM t')).toEqual([0]);

  const other = await attach(w.path('data'), () => {}, 'shell');
  const script = { text: COPY, directory: w.root };
  expect(await Promise.all([other.client.execute(script), w.attachment.client.execute(script)])).toEqual([true, true]);
  await other.close();
  expect(await w.column('SELECT count(*) FROM t')).toEqual([2000]);
});

test('PURGE removes only the version that was read, and with FORCE frees the name', async () => {
  const w = await staged({ 'a.csv': '1,1\n', 'b.csv': '2,2\n' });
  onStep('repositioned', () => w.write('in/b.csv', '3,33\n'));
  await w.sql(`${TABLE}; ${COPY} PURGE = TRUE`);
  expect(readdirSync(w.path('in'))).toEqual(['b.csv']);
  expect(w.logs.at(-1)).toMatch(/changed after they were read: .*b\.csv/);
  await w.sql(`${COPY} FORCE = TRUE PURGE = TRUE`);
  expect(readdirSync(w.path('in'))).toEqual([]);
  w.write('in/b.csv', '4,4\n');
  expect(await w.column(`${COPY}; SELECT id FROM t`)).toEqual([1, 2, 3, 4]);
});
