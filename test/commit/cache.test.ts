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
