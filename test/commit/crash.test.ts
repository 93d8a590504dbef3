import { expect, test } from 'vitest';
import { record, textOf, violations } from '../support/checker.ts';
import { CrashRig } from '../support/crash.ts';
import { Folder } from '../support/folder.ts';

test('F4: killed inside a large file, it resumes there', async () => {
  const folder = new Folder();
  const rig = new CrashRig(folder, "FILESYSTEM PREFIX 'in'", 'csv');
  folder.write('in/a.csv', textOf('csv', 0, 0, 700_000));
  rig.lengths = [700_000];
  const first = await rig.killAt('committed');
  const second = await rig.killAt('checkpointed');
  expect(first.rows.length).toBeGreaterThan(0);
  expect(second.rows.length).toBeGreaterThan(first.rows.length);
  expect(second.rows.length).toBeLessThan((await rig.finish()).rows.length);
}, 120_000);

test('the checker sees a lost, a repeated and a misplaced record', () => {
  const rows = [0, 1, 2].map((n) => record(0, n));
  const held = (some) => ({ rows: some, rejects: [], counts: { loaded: some.length, filtered: 0, rejected: 0 } });
  expect(violations([3], held(rows))).toEqual([]);
  expect(violations([3], held(rows.slice(0, 2)), true)).toEqual([]);
  for (const wrong of [rows.slice(0, 2), rows.slice(1), [...rows, rows[2]], rows.toReversed()])
    expect(violations([3], held(wrong))).not.toEqual([]);
});
