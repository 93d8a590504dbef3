import { readdirSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';
import { penstock } from '../support/command.ts';
import { Folder } from '../support/folder.ts';

const pathOf = (name) => fileURLToPath(new URL(name, import.meta.url));

test('a killed COPY leaves all or nothing, and its purge is completed', async () => {
  const folder = new Folder();
  for (const id of [1, 2]) folder.write(`in/${id}.csv`, `${id}\n`);
  folder.write(
    'load.sql',
    `CREATE TABLE t (id INT); SELECT 'before ' || count(*) FROM t;
     COPY INTO t FROM 'fs://in/' FILE_FORMAT = (TYPE = CSV) PURGE = TRUE; SELECT 'after ' || count(*) FROM t`,
  );
  const run = (step) =>
    penstock(['run', 'load.sql'], {
      cwd: folder.root,
      env: { KILL_AT: `${step}:1` },
      nodeArgs: ['--require', pathOf('../support/kill-at.cjs')],
    });
  // Its rows are in the open transaction, and then they are committed.
  for (const step of ['committed', 'repositioned']) {
    expect(await run(step)).toMatchObject({ signal: 'SIGKILL', stdout: expect.stringContaining('before 0') });
    expect(readdirSync(folder.path('in'))).toEqual(['1.csv', '2.csv']);
  }
  expect(await run('never')).toMatchObject({ code: 0, stdout: expect.stringMatching(/before 2.*after 2/s) });
  expect(readdirSync(folder.path('in'))).toEqual([]);
});

test('the example prints its totals, and the same ones when it is run again', async () => {
  const { root } = new Folder();
  for (const _ of ['first', 'again']) {
    const { code, stdout } = await penstock(['run', '--until-idle', pathOf('../../examples/databend/orders.sql')], {
      cwd: root,
    });
    expect(code).toBe(0);
    expect(stdout).toMatch(/kettle +3 +89\.70 +1\n.*lamp +3 +135\.00 +0\n.*mug +10 +65\.00 +2\n/);
  }
});
