import { spawnSync } from 'node:child_process';
import { mkdirSync } from 'node:fs';
import { expect, onTestFinished, test } from 'vitest';
import { textOf } from '../support/checker.ts';
import { penstock } from '../support/command.ts';
import { CrashRig } from '../support/crash.ts';
import { Folder } from '../support/folder.ts';

async function fillsAndRecovers(folder, wrapper, makeRoom) {
  const rig = new CrashRig(folder, "FILESYSTEM PREFIX 'in'", 'csv');
  folder.write('in/a.csv', textOf('csv', 0, 0, 100));
  rig.lengths = [100];
  await rig.finish();
  folder.append('in/a.csv', textOf('csv', 0, 100, 600_000));
  rig.lengths = [600_000];
  const { code, stderr } = await penstock(['run', 'load.sql'], { cwd: folder.root, wrapper });
  expect(stderr).toMatch(/The disk is full. Nothing committed is lost/);
  expect(code).toBe(1);
  makeRoom();
  await rig.check(true);
  await rig.finish();
}

test('a full disk stops the pipeline, and nothing is lost', async (context) => {
  const folder = new Folder();
  const data = folder.path('.penstock');
  mkdirSync(data);
  context.skip(
    spawnSync('mount', ['-t', 'tmpfs', '-o', 'size=4m', 'tmpfs', data]).status !== 0,
    'mounting a small file system needs root',
  );
  onTestFinished(() => void spawnSync('umount', ['-l', data]));
  await fillsAndRecovers(folder, [], () => spawnSync('mount', ['-o', 'remount,size=200m', data]));
});

test('so does a limit on the size of files', async () => {
  await fillsAndRecovers(new Folder(), ['bash', '-c', 'ulimit -f 4096; exec "$@"', 'bash'], () => {});
});
