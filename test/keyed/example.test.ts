import { readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';
import { Workspace } from '../support/workspace.ts';

test("the example applies Debezium's events, and a repeated one does not bring a deleted row back", async () => {
  const directory = fileURLToPath(new URL('../../examples/debezium', import.meta.url));
  const workspace = await Workspace.open();
  expect(await workspace.run(readFileSync(`${directory}/customers.sql`, 'utf8'), { directory })).toBe(true);
  expect(await workspace.sql('FROM customers ORDER BY id')).toEqual([
    { id: 1, name: 'Ada L.', email: null, lsn: 150 },
    { id: 2, name: 'Bo', email: 'bo@example.com', lsn: 120 },
  ]);
  expect(await workspace.status('customers')).toMatchObject({
    records_loaded: 7,
    records_filtered: 3,
    records_failed: 0,
  });
});
