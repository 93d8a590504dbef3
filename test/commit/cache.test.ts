import { expect, onTestFinished, test, vi } from 'vitest';
import { Warehouse } from '../../connectors/duckdb/warehouse.ts';
import { Folder } from '../support/folder.ts';

const STATE = `SELECT memory_usage_bytes // 1048576, current_setting('memory_limit') FROM duckdb_memory() WHERE tag = 'BASE_TABLE'`;

test.each([
  ['a load has the written blocks evicted, and keeps the limit', false, (cached) => cached <= 8],
  ['a daemon that is being queried keeps its cache', true, (cached) => cached >= 32],
])('%s', async (_, isQueried, isRight) => {
  const warehouse = await Warehouse.open(new Folder().root);
  const other = await warehouse.connect();
  onTestFinished(() => {
    other.close();
    return warehouse.close();
  });
  await warehouse.share();
  if (isQueried) await (await other.query('SELECT 1')).chunks.return();
  await warehouse.borrow(async (connection) => {
    await connection.run(`SET memory_limit = '3GB'; CREATE TABLE t AS SELECT hash(range) FROM range(5000000)`);
    const [[, limit]] = await connection.rows(STATE);
    const clock = vi.spyOn(Date, 'now').mockReturnValue(Date.now() + 1000);
    const trimmed = warehouse.traffic.cacheTrimmer.trim(connection).finally(() => clock.mockRestore());
    // Another statement waits, and so never meets the low limit.
    expect(await other.rows(STATE)).toEqual([[expect.toSatisfy(isRight), limit]]);
    await trimmed;
    expect(await connection.rows(STATE)).toEqual([[expect.toSatisfy(isRight), limit]]);
  });
});

test('a sweep drops what ended queries left in the eviction queues, and keeps the settings and the rows in memory', async () => {
  const warehouse = await Warehouse.open(new Folder().root);
  const other = await warehouse.connect();
  onTestFinished(() => {
    other.close();
    return warehouse.close();
  });
  const state = async () =>
    (
      await warehouse.query(
        `SELECT sum(dead_nodes)::INT, current_setting('memory_limit') FROM duckdb_eviction_queues()`,
      )
    )[0];
  await other.run(
    `CREATE TABLE t AS SELECT range AS n, 'text ' || hash(range) AS s FROM range(3000); BEGIN; INSERT INTO t FROM t`,
  );
  await warehouse.share(1120 * 2 ** 20);
  const limits = () =>
    warehouse.query(`SELECT current_setting('temp_directory'), (SELECT count(*) FROM duckdb_temporary_files())`);
  const [[, limit], before] = [await state(), await limits()];
  while ((await state())[0] < 5000)
    await warehouse.query('SELECT count(*) FROM (SELECT s FROM t JOIN t AS u USING (s) GROUP BY s)');
  await warehouse.sweep();
  expect(await state()).toEqual([expect.toSatisfy((dead) => dead < 500), limit]);
  expect(await limits()).toEqual(before);
  await other.run(`COMMIT; SET temp_directory = '${new Folder().root}'`);
  expect(await warehouse.query('SELECT count(*), count(DISTINCT s) FROM t')).toEqual([[6000, 3000]]);
});
