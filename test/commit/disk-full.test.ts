import { expect, test } from 'vitest';
import { Checkpoints } from '../../src/state/checkpoints.ts';
import { Store } from '../../src/state/store.ts';
import { textOf } from '../support/checker.ts';
import { penstock } from '../support/command.ts';
import { CrashRig } from '../support/crash.ts';
import { serve } from '../support/daemon.ts';
import { Disk } from '../support/disk.ts';
import { Folder } from '../support/folder.ts';

// A continuous pipeline that waits for room is in test/chaos.

function diskAt(path, { skip }) {
  const disk = new Disk(path);
  skip(!disk.isMounted, 'mounting a small file system needs root');
  return disk;
}

/** `fill` gives what makes room again. */
async function fillsAndRecovers(folder, wrapper, fill) {
  const rig = new CrashRig(folder, "FILESYSTEM PREFIX 'in'", 'csv');
  folder.write('in/a.csv', textOf('csv', 0, 0, 100));
  rig.lengths = [100];
  await rig.finish();
  folder.append('in/a.csv', textOf('csv', 0, 100, 600_000));
  rig.lengths = [600_000];
  const makeRoom = fill?.();
  const { code, stderr } = await penstock(['run', 'load.sql', '--until-idle'], { cwd: folder.root, wrapper });
  expect(stderr).toMatch(/The disk is full. Nothing committed is lost/);
  expect(code).toBe(1);
  makeRoom?.();
  await rig.check(true);
  await rig.finish();
}

test('a full disk stops a run that ends, and nothing is lost', async (context) => {
  const folder = new Folder();
  const disk = diskAt(folder.path('.penstock'), context);
  await fillsAndRecovers(folder, [], () => disk.fill([], 3 * 2 ** 20));
});

test('so does a limit on the size of files', async () => {
  await fillsAndRecovers(new Folder(), ['bash', '-c', 'ulimit -f 4096; exec "$@"', 'bash']);
});

test('what the state store takes once the disk has room again is there at its next opening', async (context) => {
  const disk = diskAt(new Folder().path('disk'), context);
  const store = await Store.open(disk.root);
  const makeRoom = disk.fill();
  for (const _ of ['the write', 'opening it again'])
    await expect(store.write([['k/lost', 'x'.repeat(9000)]], false)).rejects.toThrow('The disk is full');
  makeRoom();
  await store.write([['k/later', 1]], true);
  await store.close();
  const again = await Store.open(disk.root);
  expect(await again.read('k/').finally(() => again.close())).toEqual(new Map([['later', 1]]));
});

test('a checkpoint that met a full disk is written by the next attempt, which has nothing new', async (context) => {
  const disk = diskAt(new Folder().path('disk'), context);
  const store = await Store.open(disk.root);
  const checkpoints = await Checkpoints.load(store, 'p');
  const to = { name: 'x'.repeat(9000), epoch: 1, place: { position: 1 }, loaded: 1, filtered: 0, rejected: 0 };
  const makeRoom = disk.fill();
  await expect(checkpoints.record([{ streamId: 's', to }])).rejects.toThrow('The disk is full');
  makeRoom();
  await checkpoints.reconcile(new Map([['s', to]]));
  const stored = await Checkpoints.load(store, 'p').finally(() => store.close());
  expect(stored.checkpoints.get('s').horizon).toEqual(to);
});

test('a daemon whose warehouse a full disk has shut exits, and the next one resumes its pipelines', async (context) => {
  const folder = new Folder();
  const disk = diskAt(folder.path('.penstock'), context);
  const rig = new CrashRig(folder, "FILESYSTEM PREFIX 'in'", 'csv');
  folder.write('in/a.csv', '');
  const first = await serve(folder, ['load.sql', '--pg', 'false']);
  await first.sql("SET GLOBAL checkpoint_threshold = '1KB'");
  // There is room for the commit's log, and not for the checkpoint that follows it.
  const makeRoom = disk.fill([], 100_000);
  folder.append('in/a.csv', textOf('csv', 0, 0, 100));
  expect(await first.ended).toMatchObject({ code: 1, stderr: expect.stringContaining('started again') });
  makeRoom();
  folder.append('in/a.csv', textOf('csv', 0, 100, 200));
  const second = await serve(folder, ['--pg', 'false']);
  await expect.poll(() => second.sql('SELECT max(n) FROM t')).toEqual([[199]]);
  second.child.kill('SIGTERM');
  await second.ended;
  rig.lengths = [200];
  await rig.check(false);
});
