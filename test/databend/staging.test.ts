import { expect, test } from 'vitest';
import { Warehouse } from '../../connectors/duckdb/warehouse.ts';
import { INTEGER, TEXT } from '../../src/core/column-type.ts';
import { Folder } from '../support/folder.ts';

test('an open transaction reads larger batches, and other types, than were staged before it began', async () => {
  const warehouse = await Warehouse.open(new Folder().root);
  const connection = await warehouse.connect();
  const stage = (storage, value, rows) =>
    warehouse.stage([{ name: 'v', storage, values: () => [value, 0] }], [0, rows]);
  const first = await stage(INTEGER, 1, 10);
  const adapt = warehouse.staging.adapterFor(connection);
  const summary = async ({ relation }) => (await connection.rows(adapt(`SELECT count(v), max(v) FROM ${relation}`)))[0];
  await connection.run('BEGIN');
  expect(await summary(first)).toEqual([10, 1]);
  expect(await summary(await stage(INTEGER, 2, 50_000))).toEqual([50_000, 2]);
  expect(await summary(await stage(TEXT, 'x', 10))).toEqual([10, 'x']);
  connection.close();
  await warehouse.close();
});
