import { expect, test } from 'vitest';
import { onBothTargets } from '../keyed/rig.ts';
import { Workspace } from '../support/workspace.ts';

const GROWING = 'INTO {t} SELECT * ON NEW FIELD ADD COLUMN';

onBothTargets((open) => {
  test('a new field gets a column before its first record loads, and keeps its value', async () => {
    const rig = await open();
    await rig.create('i INT', GROWING);
    const records = [{}, { code: '007' }, { CODE: 1.5, 'a"; b': { x: [1] } }, {}];
    expect(await rig.feed(records, 2)).toMatchObject({ loaded: 4, rejected: [] });
    expect(await rig.sql('SELECT * FROM t ORDER BY i')).toEqual([
      { i: 0, code: null, 'a"; b': null },
      { i: 1, code: '007', 'a"; b': null },
      { i: 2, code: '1.5', 'a"; b': '{"x":[1]}' },
      { i: 3, code: null, 'a"; b': null },
    ]);
  });
});

test('a field that comes late in a large file is added while the pipeline runs, and no row is doubled', async () => {
  const workspace = await Workspace.open();
  const lines = Array.from(
    { length: 300_000 },
    (_, n) => `{"n":${n}${n % 140_000 === 139_999 ? `,"f${n}":${n}` : ''}}\n`,
  );
  workspace.writeOld('in/a.json', lines.join(''));
  await workspace.sql(`CREATE TABLE t (n INT); CREATE CONTINUOUS PIPELINE p SOURCE FILESYSTEM PREFIX 'in'
    EXTRACT FORMAT json ${GROWING.replace('{t}', 't')}; START PIPELINE p`);
  const query = 'SELECT count(*) AS rows, count(DISTINCT n) AS ns, max(COLUMNS(* EXCLUDE n)) FROM t';
  await expect
    .poll(() => workspace.sql(query))
    .toEqual([{ rows: 300_000, ns: 300_000, f139999: '139999', f279999: '279999' }]);
});

test('new columns of a CSV are added, and what cannot be added is refused', async () => {
  const workspace = await Workspace.open();
  const create = (into) =>
    `CREATE OR REPLACE PIPELINE p SOURCE FILESYSTEM PREFIX 'in' EXTRACT FORMAT csv HEADER ${into}`;
  const growing = GROWING.replace('{t}', 't');
  workspace.writeOld('in/a.csv', 'n\n1\n');
  workspace.writeOld('in/b.csv', ' City ;N;\nOslo;2;\n');
  workspace.writeOld('in/c.csv', `n,${'x'.repeat(64)}\n3,lost\n`);
  expect(await workspace.run(`CREATE TABLE t (n INT); ${create(growing)}; START PIPELINE p`)).toBe(false);
  expect(workspace.logs.join()).toContain("cannot be a column's name");
  expect(await workspace.sql('FROM t')).toEqual([
    { n: 1, City: null },
    { n: 2, City: 'Oslo' },
  ]);
  for (const [into, message] of [
    [growing.replace('*', '$n'), 'needs SELECT *'],
    [`${growing} INTO t SELECT $n`, 'one INTO'],
    [growing.replace('*', "*, METADATA('rescued') AS City"), 'Choose one'],
  ])
    await expect(workspace.sql(create(into))).rejects.toThrow(message);
});
