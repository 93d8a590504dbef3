import { existsSync, rmSync } from 'node:fs';
import { expect, test } from 'vitest';
import { Workspace } from '../support/workspace.ts';
import { linesOf, replay, rowsOf } from './replay.ts';

const LAKE = "CREATE CONNECTION lake TYPE = 'delta' URL = 'lake'";
const PIPELINE = "PIPELINE p SOURCE FILESYSTEM PREFIX 'in' EXTRACT FORMAT json";

test('bad records are kept, in the system table and in a file that the commit names', async () => {
  const workspace = await Workspace.open();
  const records = [
    { n: 1, code: 'a', p: 'x' },
    { code: 'a', p: 'x' },
    { n: 1.5, p: 'x' },
    { n: 4, code: 'long', p: 'x' },
    { n: 5, p: '' },
    { n: 6 },
  ];
  const lines = records.map((record) => JSON.stringify(record));
  workspace.writeOld('in/a.json', lines.join('\n'));
  workspace.write('data/delta/work-left/rows', 'by a process that was killed');
  const succeeded =
    await workspace.run(`${LAKE}; CREATE TABLE lake.s.t (n INT NOT NULL, code VARCHAR(3), p VARCHAR, unloaded DATE) PARTITIONED BY (p);
    CREATE ${PIPELINE} INTO lake.s.t SELECT $n, $code, $p; START PIPELINE p ERROR LIMIT -1`);
  const table = workspace.path('lake/s/t');
  expect(succeeded).toBe(true);
  expect(new Set(await rowsOf(table))).toEqual(
    new Set([
      { n: 1, code: 'a', unloaded: null },
      { n: 6, code: null, unloaded: null },
    ]),
  );
  expect((await workspace.errors()).map(({ column }) => column)).toEqual(['n', 'n', 'code', 'p']);
  const rejected = linesOf(`${table}/${replay(table).commits.at(-1).penstock.rejected}`);
  expect(rejected.map(({ raw }) => atob(raw))).toEqual(lines.slice(1, 5));
  expect(existsSync(workspace.path('data/delta/work-left'))).toBe(false);
});

test('two INTO blocks fill one table, and one that is removed and made again stops the pipeline until it is dropped', async () => {
  const workspace = await Workspace.open();
  const create = 'CREATE TABLE lake.t (a INT, b INT)';
  const both = [
    { a: 1, b: null },
    { a: null, b: 2 },
  ];
  workspace.writeOld('in/a.json', '{"a":1,"b":2}\n');
  const load = `CREATE ${PIPELINE} INTO lake.t SELECT $a INTO lake.t SELECT $b; START PIPELINE p`;
  await workspace.run(`${LAKE}; ${create}; ${load}`);
  expect(await rowsOf(workspace.path('lake/t'))).toEqual(both);
  rmSync(workspace.path('lake'), { recursive: true });
  expect(await workspace.run(`${create}; START PIPELINE p`)).toBe(false);
  expect(workspace.logs.at(-1)).toContain('DROP PIPELINE p');
  await workspace.run(`DROP PIPELINE p; ${load}`);
  expect(await rowsOf(workspace.path('lake/t'))).toEqual(both);
});

test('a pipeline that has caught up waits for its pace', async () => {
  const workspace = await Workspace.open();
  const numbers = async () => (await rowsOf(workspace.path('lake/t'))).map(({ n }) => n);
  workspace.writeOld('in/1.json', '{"n":1}\n');
  await workspace.sql(
    `${LAKE}; CREATE TABLE lake.t (n INT); CREATE CONTINUOUS ${PIPELINE} INTO lake.t SELECT $n; START PIPELINE p`,
  );
  await expect.poll(numbers).toEqual([1]);
  workspace.writeOld('in/2.json', '{"n":2}\n');
  await expect.poll(() => workspace.files()).toHaveProperty(['2.json']);
  await new Promise((resolve) => setTimeout(resolve, 300));
  expect(await numbers()).toEqual([1]);
  await workspace.sql('STOP PIPELINE p; START PIPELINE p');
  await expect.poll(numbers).toEqual([1, 2]);
});
