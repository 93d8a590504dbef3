import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { Workspace } from '../support/workspace.ts';

const script = (select, verb = 'CREATE') => `CREATE TABLE t (a INT, b INT, c INT);
  ${verb} CONTINUOUS PIPELINE p SOURCE FILESYSTEM PREFIX 'in' EXTRACT FORMAT csv INTO t SELECT ${select}; START PIPELINE p`;

async function running(select) {
  const workspace = await Workspace.open();
  workspace.write('in/a.csv', '1,2,10\n');
  await workspace.sql(script(select));
  await expect.poll(() => workspace.column('FROM t')).toEqual([1]);
  return workspace;
}

test('a dropped column is no longer loaded, with one warning, also after a restart', async () => {
  const workspace = await running('$1, $2, $3');
  await workspace.sql('ALTER TABLE t ADD d INT DEFAULT 7; ALTER TABLE t DROP COLUMN b');
  workspace.append('in/a.csv', '2,no number,20\n');
  await expect.poll(() => workspace.column('FROM t')).toEqual([1, 2]);
  expect(workspace.logs).toEqual(['p: column public.t.b was dropped, so its value is no longer loaded']);
  await workspace.reopen(() => workspace.append('in/a.csv', '3,3,30\n'));
  await workspace.run(script('$1, $2, $3'), { untilIdle: true });
  expect(await workspace.sql('FROM t')).toEqual([1, 2, 3].map((a) => ({ a, c: a * 10, d: 7 })));
});

test('WHERE still sees dropped columns, with the types that they had', async () => {
  const workspace = await running('$1 AS a, $2 AS b, $3 AS c WHERE b < c');
  await workspace.sql('ALTER TABLE t DROP b; ALTER TABLE t DROP c');
  workspace.append('in/a.csv', '2,10,9\n3,9,10\n');
  await expect.poll(() => workspace.sql('FROM t')).toEqual([{ a: 1 }, { a: 3 }]);
});

test('a renamed column stops it, since its values would be lost, and OR REPLACE goes on from there', async () => {
  const workspace = await running('$1, $2, $3');
  await workspace.sql('ALTER TABLE t DROP b; ALTER TABLE t ADD b INT; ALTER TABLE t RENAME b TO d');
  await expect
    .poll(() => workspace.status())
    .toMatchObject({ status: 'FAILED', status_message: expect.stringContaining('no column b') });
  workspace.append('in/a.csv', '2,3,4\n');
  await workspace.run(script('$1 AS a, $2 AS d', 'CREATE OR REPLACE'), { untilIdle: true });
  expect(await workspace.sql('SELECT a, d FROM t')).toEqual([
    { a: 1, d: null },
    { a: 2, d: 3 },
  ]);
});

test('commits that race with ALTER TABLE lose and repeat nothing', async () => {
  const workspace = await running('$1, $2, $3');
  const changes = ['DROP b', 'ADD x INT DEFAULT 1', 'ADD b INT', 'DROP x'].map((change) => `ALTER TABLE t ${change}`);
  let count = 1;
  for (let round = 0; round < 32; round++) {
    workspace.append('in/a.csv', Array.from({ length: 2000 }, () => `${++count},0,${count}\n`).join(''));
    await sleep((round * 7) % 60);
    await workspace.sql(round % 3 === 0 ? `BEGIN; ${changes[round % 4]}; COMMIT` : changes[round % 4]);
  }
  await expect
    .poll(
      () =>
        workspace.sql('SELECT count(*) AS n, count(DISTINCT a) AS different, count(*) FILTER (a <> c) AS odd FROM t'),
      { timeout: 20_000 },
    )
    .toEqual([{ n: count, different: count, odd: 1 }]);
  expect(await workspace.status()).toMatchObject({ status: 'RUNNING', records_loaded: count, records_failed: 0 });
  await workspace.reopen();
  expect(await workspace.column('SELECT count(*) FROM t')).toEqual([count]);
});
