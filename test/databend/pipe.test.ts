import { expect, test } from 'vitest';
import { staged } from './support.ts';

const PIPE = String.raw`CREATE PIPE p AUTO_INGEST = TRUE AS COPY INTO t FROM (
  SELECT $1, METADATA$FILENAME || '\'' FROM @s/day s WHERE s.$1 <> 0) PATTERN = '.*\\.csv' ON_ERROR = CONTINUE`;

test('a pipe is a continuous pipeline, which outlives its stage', async () => {
  const w = await staged({ 'day1/a.csv': '0\n1\nx\n', 'day1/a.txt': '8\n', 'other.csv': '9\n' });
  const ids = () => w.column('SELECT id FROM t');
  await w.sql(`CREATE TABLE t (id INT, file VARCHAR); ${PIPE}; ${PIPE}`);
  await expect.poll(() => w.rows('FROM t')).toEqual([[1, "day1/a.csv'"]]);
  expect(await w.errors()).toMatchObject([{ line: 3, raw: 'x' }]);
  await expect(w.sql('COPY INTO t FROM (SELECT $1, NULL FROM @s)')).rejects.toThrow(/Pipeline p loads .*a\.csv into/);

  await w.sql('ALTER PIPE p SET PIPE_EXECUTION_PAUSED = TRUE; DROP STAGE s');
  expect(await w.status()).toMatchObject({ status: 'STOPPED' });
  w.write('in/day2.csv', '2\n');
  await w.reopen();
  await w.sql('ALTER PIPE p SET PIPE_EXECUTION_PAUSED = FALSE');
  await expect.poll(ids).toEqual([1, 2]);
  expect(await w.sql('DROP PIPE p; DROP PIPE IF EXISTS p; SHOW PIPES')).toEqual([]);
});

test('a pipe stops at a bad record by default, and does not load what COPY has', async () => {
  const w = await staged({ 'a.csv': '1,6869\n2,6869,3\n' });
  const pipe = 'CREATE PIPE p AS COPY INTO t FROM @s';
  await w.sql('CREATE TABLE t (id INT, b BLOB); COPY INTO t FROM @s ON_ERROR = CONTINUE');
  await expect(w.sql(pipe)).rejects.toThrow(/COPY has loaded .*a\.csv/);
  expect(await w.run(`TRUNCATE t; ${pipe}`, { untilIdle: true })).toBe(false);
  expect(w.logs.at(-1)).toContain('a.csv, record 2');
  expect(await w.rows('FROM t')).toEqual([[1, 'hi']]);
  await w.sql('CREATE PIPE q AUTO_INGEST = FALSE AS COPY INTO t FROM @s/none');
  expect(await w.status('q')).toMatchObject({ status: 'CREATED' });
});

test('a pipe can be named with its database, and IF NOT EXISTS leaves it paused', async () => {
  const w = await staged({ 'a.csv': '1\n' });
  const pipe = 'CREATE PIPE IF NOT EXISTS shop.p AS COPY INTO t FROM @s';
  await w.sql(`CREATE TABLE t (other DATE); CREATE DATABASE shop; CREATE TABLE shop.t (id INT); ${pipe}`);
  await expect.poll(() => w.rows('FROM shop.t')).toEqual([[1]]);
  await w.sql(`ALTER PIPE shop.p SET PIPE_EXECUTION_PAUSED = TRUE; ${pipe}`, { repeatable: false });
  expect(await w.status()).toMatchObject({ database_name: 'shop', status: 'STOPPED' });
  const [definition] = await w.column('ALTER PIPELINE shop.p RENAME TO "p 2"; EXPORT PIPELINE shop."p 2"');
  await w.sql(`DROP PIPE shop."p 2"; ${definition} START PIPELINE shop."p 2" FOREGROUND`);
  expect(await w.column('FROM shop.t')).toEqual([1, 1]);
});
