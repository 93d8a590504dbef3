import { statSync } from 'node:fs';
import { expect, onTestFinished, test, vi } from 'vitest';
import { LogKeeper } from '../../connectors/duckdb/log-keeper.ts';
import { Warehouse } from '../../connectors/duckdb/warehouse.ts';
import { Folder } from '../support/folder.ts';

test('the log is emptied although commits overlap, and an open transaction only puts that off', async () => {
  const folder = new Folder();
  const warehouse = await Warehouse.open(folder.root);
  const [first, second, user] = await Promise.all([0, 1, 2].map(() => warehouse.connect()));
  vi.useFakeTimers({ toFake: ['Date'] });
  onTestFinished(() => {
    vi.useRealTimers();
    for (const connection of [first, second, user]) connection.close();
    return warehouse.close();
  });
  await user.run(`CREATE TABLE marks AS SELECT range AS id, 0 AS n FROM range(2); CREATE TABLE t (v VARCHAR);
    CHECKPOINT; SET checkpoint_threshold = '50KB'`);
  const keeper = new LogKeeper();
  const logBytes = () => statSync(folder.path('warehouse.duckdb.wal'), { throwIfNoEntry: false })?.size ?? 0;
  const commit = (connection, id, rows) =>
    keeper.admit(connection, () =>
      connection.transaction(() =>
        connection.run(
          `UPDATE marks SET n = n + 1 WHERE id = ${id}; INSERT INTO t SELECT md5(range::TEXT) FROM range(${rows})`,
        ),
      ),
    );
  const later = () => vi.setSystemTime(Date.now() + 60_000);

  await user.run('BEGIN; FROM t');
  for (let round = 0; round < 3; round++) await Promise.all([commit(first, 0, 500), commit(second, 1, 500)]);
  later();
  await commit(first, 0, 1);
  expect(logBytes()).toBeGreaterThan(100_000);

  // This one sees all that is committed, and would still keep DuckDB from doing it by itself.
  await user.run('COMMIT; BEGIN; FROM t');
  later();
  await commit(first, 0, 1);
  expect(logBytes()).toBeLessThan(10_000);
  expect(await second.rows('SELECT count(*)::INT FROM t')).toEqual([[3002]]);
});
