import { renameSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';
import { randomFrom } from '../../bench/data.ts';
import { COMMIT_STEPS } from './crash.ts';
import { TargetRig } from './target-contract-rig.ts';
import { TcpProxy } from './tcp-proxy.ts';

const PAUSE = fileURLToPath(new URL('target-contract-pause.cjs', import.meta.url));
const PATIENTLY = { timeout: 30_000, interval: 100 };

/**
 * What every target must do. `open(folder)` gives hooks for a place where nothing has been loaded. The command
 * runs in `folder`. A case is skipped where a hook that it needs is absent.
 * - `table`: what follows INTO. `select`: what follows SELECT, for a table with no types of its own.
 * - `connection(port)`: the CREATE CONNECTION, to the server at that port of 127.0.0.1. Absent for the warehouse.
 * - `makeTable()`: makes the table with the checker's `COLUMNS`. `dropTable()` drops it.
 * - `read()`: what the target has committed, by a reader that is not ours, as the checker takes it: `rows` and the
 *   text of `rejects`, each in the order of their stream, and the `counts` of its horizons.
 * - `backUp()` and `restore()`: of all that the target has.
 * - `restart()`: crashes the server, and resolves when it is up again.
 * - `port` and `isCommit(bytes, sent)`: the server's port, and whether a client's bytes commit rows. See `TcpProxy`.
 */
export function targetContract(open) {
  async function rigFor({ skip }, ...hooks) {
    // The skip comes before the table is made, which can take a run of the command.
    const rig = await TargetRig.open(async (folder) => {
      const target = await open(folder);
      if (hooks.some((hook) => !target[hook])) skip();
      return target;
    });
    rig.feed(0, 1100);
    return rig;
  }

  async function stop({ child, ended }) {
    child.kill('SIGTERM');
    expect(await ended).toMatchObject({ code: 0 });
  }

  test('killed at each step of the commit protocol, it resumes, and shows each bad record once', async (context) => {
    const rig = await rigFor(context);
    await rig.finish();
    for (const [index, step] of COMMIT_STEPS.entries()) {
      rig.feed(0, 1000);
      rig.feed(1 + (index % 2), 500);
      await rig.killAt(step);
    }
    await rig.finish();
    await rig.checkShown();
  });

  test('killed at random moments while records arrive', async (context) => {
    const random = randomFrom(6);
    const rig = await rigFor(context);
    await rig.finish();
    for (let round = 0; round < 4; round++) {
      await rig.killAfter(300 + random() * 700, () => rig.feed(Math.floor(random() * 3), Math.ceil(random() * 200)));
      if (round === 2) rig.loseCheckpoints();
    }
    await rig.finish();
    await rig.checkShown();
  });

  test('with the data directory lost, it goes on from where the target is, and with the same source only', async (context) => {
    const rig = await rigFor(context, 'connection');
    await rig.finish();
    rig.loseDataDirectory();
    rig.feed(0, 1000);
    await rig.finish();
    rig.folder.write('other/0.csv', '');
    const other = `${rig.target.connection(rig.target.port)}; ${rig.definition('p', '', "FILESYSTEM PREFIX 'other'")}`;
    expect(await rig.attempt(other, ['--data', 'elsewhere'])).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('another source'),
    });
  });

  test('a target that is restored from a backup is filled up again', async (context) => {
    const rig = await rigFor(context, 'backUp');
    await rig.finish();
    await rig.target.backUp();
    rig.feed(0, 1000);
    rig.feed(1, 100);
    await rig.finish();
    await rig.target.restore();
    expect(await rig.problems()).not.toEqual([]);
    await rig.finish();
    await rig.checkShown();
  });

  test('a running pipeline outlasts a crash of the server', async (context) => {
    const rig = await rigFor(context, 'restart');
    const run = rig.start();
    await expect.poll(rig.problems, PATIENTLY).toEqual([]);
    const feeding = setInterval(() => rig.feed(1, 50), 20);
    await rig.target.restart().finally(() => clearInterval(feeding));
    rig.feed(2, 20);
    await expect.poll(rig.problems, PATIENTLY).toEqual([]);
    await rig.checkShown();
    await stop(run);
  });

  test('a connection is cut during a commit that the server never gets, has made, or gets late', async (context) => {
    const rig = await rigFor(context, 'isCommit');
    const proxy = await TcpProxy.open(rig.target.port);
    rig.useScript({ port: proxy.port });
    const run = rig.start();
    await expect.poll(rig.problems, PATIENTLY).toEqual([]);
    for (const fate of ['lost', 'unanswered', 'late']) {
      const cut = proxy.cutAt(rig.target.isCommit, fate);
      rig.feed(0, 1000);
      await cut;
      rig.feed(1, 10);
      await expect.poll(rig.problems, PATIENTLY).toEqual([]);
    }
    await rig.checkShown();
    await stop(run);
    await rig.check(false);
  });

  test('K2: a second writer starts while the first holds a batch, and the first commits none of it', async (context) => {
    const rig = await rigFor(context, 'connection');
    // First where the target knows no stream, then where it has a horizon.
    for (const _ of ['new', 'known']) {
      const first = rig.start(['--until-idle', '--data', 'first'], { nodeArgs: ['--require', PAUSE] });
      await expect.poll(() => first.output.stderr, PATIENTLY).toContain('paused');
      await rig.finish();
      first.child.kill('SIGCONT');
      expect(await first.ended).toMatchObject({ code: 0 });
      await rig.check(false);
      rig.feed(0, 1000);
    }
  });

  test('a file is rotated while one writer holds its first batch, and a second loads it', async (context) => {
    const rig = await rigFor(context, 'connection');
    const first = rig.start(['--until-idle', '--data', 'first'], { nodeArgs: ['--require', PAUSE] });
    await expect.poll(() => first.output.stderr, PATIENTLY).toContain('paused');
    renameSync(rig.folder.path('in/0.csv'), rig.folder.path('in/0.csv.1'));
    await rig.finish();
    first.child.kill('SIGCONT');
    expect(await first.ended).toMatchObject({ code: 0 });
    await rig.check(false);
  });

  test('RENAME and OR REPLACE keep the position, and after DROP a pipeline loads afresh', async (context) => {
    const rig = await rigFor(context);
    await rig.finish();
    await rig.sql(`ALTER PIPELINE p RENAME TO q; ${rig.definition('q', 'OR REPLACE')}`);
    rig.useScript({ name: 'q' });
    rig.feed(0, 1000);
    await rig.finish();
    await rig.checkShown();
    const { rows } = await rig.target.read();
    await rig.sql('DROP PIPELINE q');
    expect(await rig.start(['--until-idle']).ended).toMatchObject({ code: 0 });
    expect((await rig.target.read()).rows.length).toBe(rows.length * 2);
  });

  test('a pipeline whose table was dropped and made again stops, and names the statement that resets it', async (context) => {
    const rig = await rigFor(context, 'dropTable');
    await rig.finish();
    await rig.target.dropTable();
    await rig.target.makeTable();
    rig.feed(0, 10);
    expect(await rig.start(['--until-idle']).ended).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('DROP PIPELINE p'),
    });
    expect((await rig.target.read()).rows).toEqual([]);
    await rig.sql('DROP PIPELINE p');
    await rig.finish();
  });
}
