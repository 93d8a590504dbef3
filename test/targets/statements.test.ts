import { expect, test } from 'vitest';
import { Workspace } from '../support/workspace.ts';

test("a statement that cannot reach a connection's table says so", async () => {
  const workspace = await Workspace.open();
  await workspace.sql("CREATE CONNECTION lake TYPE = 'delta' URL = 'lake'");
  for (const statement of [
    'DROP TABLE IF EXISTS lake.t',
    'ALTER TABLE IF EXISTS lake.t ADD n INT',
    'TRUNCATE lake.t',
    'FROM lake.t',
    `COPY INTO lake.t FROM 'fs://${workspace.path('in')}/' FILE_FORMAT = (TYPE = CSV)`,
  ])
    await expect(workspace.sql(statement), statement).rejects.toThrow('is in connection lake');
  expect(await workspace.column('SELECT lake.n FROM (SELECT 1 AS n) AS lake')).toEqual([1]);
});
