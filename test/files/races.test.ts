import { readdirSync, renameSync, rmSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, onTestFinished, test, vi } from 'vitest';
import { filesystem } from '../../connectors/filesystem/definition.ts';
import { DirectoryStore } from '../../connectors/filesystem/directory-store.ts';
import { watchDirectory } from '../../connectors/filesystem/watch.ts';
import { Folder } from '../support/folder.ts';
import { Workspace } from '../support/workspace.ts';

/** The source alone, so that a test decides when credits are given and when reads are committed. */
async function drive(folder, { finite = true, acquire = async () => {}, commits = true, checkpoints = new Map() }) {
  const options = { prefix: 'in', sort_by: 'filename', on_file_change: 'hold', settle_seconds: 0.2 };
  const change = (id, part) => checkpoints.set(id, { ...checkpoints.get(id), ...part });
  const run = { slices: [], warnings: [], checkpoints };
  run.commit = ({ read, bytes, end }) => {
    const whole = end === 'final' ? bytes : bytes.subarray(0, bytes.lastIndexOf(10) + 1);
    const place = { position: read.from.position + whole.length, line: 1, source: read.mark(read.from.source, whole) };
    change(read.streamId, { horizon: { name: read.name, place } });
    read.finish({ pending: whole.length < bytes.length });
  };
  const source = (await filesystem.create(options, folder.root)).open({
    finite,
    credits: { sliceBytes: 1 << 20, acquire },
    ledger: { checkpoints, note: (id, note) => change(id, { note }) },
    reading: { format: { scanning: { createSplitter: () => () => 0 } }, options: {} },
    warn: (message) => run.warnings.push(message),
  });
  run.ended = new Promise((complete, error) => {
    const next = (event) => event.kind === 'slice' && run.slices.push(event) && commits && run.commit(event);
    run.subscription = source.subscribe({ next, complete, error });
  });
  onTestFinished(() => run.subscription.unsubscribe());
  return run;
}

const textsOf = ({ slices }) => slices.map(({ bytes, end }) => `${bytes} ${end}`);

test('a file that grows while its read waits for a commit is read on after a restart', async () => {
  const folder = new Folder();
  folder.write('in/a', 'one\n');
  const first = await drive(folder, { finite: false, commits: false });
  await expect.poll(() => first.slices.length).toBe(1);
  folder.append('in/a', 'two\n');
  // Once this one is read, the growth has been seen.
  folder.write('in/b', '');
  await expect.poll(() => first.slices.length).toBe(2);
  first.subscription.unsubscribe();
  first.slices.forEach(first.commit);
  const second = await drive(folder, { checkpoints: first.checkpoints });
  await second.ended;
  expect(textsOf(second)).toEqual([expect.stringMatching(/^two\n/)]);
});

test('a file that is rotated after its folder is read, and before its name is looked at, keeps its stream', async () => {
  const folder = new Folder();
  folder.writeOld('in/a', 'one\n');
  const first = await drive(folder, {});
  await first.ended;
  const { stat } = DirectoryStore.prototype;
  const spy = vi.spyOn(DirectoryStore.prototype, 'stat').mockImplementationOnce(function (...given) {
    renameSync(folder.path('in/a'), folder.path('in/a.1'));
    folder.writeOld('in/a', 'two\n');
    return stat.apply(this, given);
  });
  onTestFinished(() => spy.mockRestore());
  const second = await drive(folder, { checkpoints: first.checkpoints });
  await second.ended;
  expect(second.warnings).toEqual([]);
  expect(second.slices.map(({ bytes }) => bytes).join('')).toBe('two\n');
});

test('a file that waited long for its turn is not taken to have been quiet', async () => {
  const folder = new Folder();
  folder.writeOld('in/a', 'a\n');
  folder.write('in/b', 'ha');
  const acquire = vi.fn(async () => {});
  acquire.mockImplementationOnce(() => sleep(400).then(() => folder.append('in/b', 'lf\n')));
  const run = await drive(folder, { acquire });
  await run.ended;
  expect(textsOf(run)).toEqual(['a\n final', 'ha open', expect.stringMatching(/^half\n/)]);
});

test('every queued file that is deleted is reported, and a run that ends takes no file that came later', async () => {
  const folder = new Folder();
  for (let index = 10; index < 50; index++) folder.writeOld(`in/${index}`, 'x\n');
  const acquire = vi.fn(async () => {});
  acquire.mockImplementationOnce(async () => {
    for (let index = 30; index < 50; index++) rmSync(folder.path(`in/${index}`));
    folder.writeOld('in/late', 'x\n');
  });
  const run = await drive(folder, { acquire });
  await run.ended;
  expect(run.warnings.filter((warning) => /vanished with bytes unread/.test(warning))).toHaveLength(20);
  expect(run.slices).toHaveLength(20);
});

test.each([
  ['a record that never ends', 'x'],
  ['records without pause', 'x\ny'],
])('a run that ends does not chase a writer of %s', async (_, text) => {
  const folder = new Folder();
  folder.write('in/a', text);
  const run = await drive(folder, { acquire: async () => folder.append('in/a', text) });
  await run.ended;
  expect(run.slices.length).toBeLessThanOrEqual(4);
});

test.runIf(process.platform === 'linux')('files that were opened ahead are closed at a stop', async () => {
  const folder = new Folder();
  for (let index = 0; index < 40; index++) folder.write(`in/${index}`, 'x\n');
  const descriptors = () => readdirSync('/proc/self/fd').length;
  const before = descriptors();
  const gate = [];
  const run = await drive(folder, { acquire: () => new Promise((resume) => gate.push(resume)) });
  await expect.poll(() => gate.length === 1 && descriptors() > before + 10).toBe(true);
  run.subscription.unsubscribe();
  gate[0]();
  await expect.poll(descriptors).toBeLessThanOrEqual(before);
});

test('the watcher names the files of a new folder, and lists nothing again after a rename', async () => {
  const folder = new Folder();
  for (const name of ['old', 'a.tmp']) folder.write(`in/${name}`, '');
  const wakeUps = [];
  const watching = watchDirectory(folder.path('in/'), 9, () => false, console.warn).subscribe((name) =>
    wakeUps.push(name),
  );
  onTestFinished(() => watching.unsubscribe());
  await expect.poll(() => wakeUps).toContain(undefined);
  wakeUps.length = 0;
  renameSync(folder.path('in/a.tmp'), folder.path('in/a'));
  for (let round = 0; round < 2; round++) {
    rmSync(folder.path('in/x'), { recursive: true, force: true });
    const name = folder.write(`in/x/y/${round}`, '');
    await expect.poll(() => wakeUps).toContain(name);
  }
  expect(wakeUps).toContain(folder.path('in/a'));
  expect(wakeUps.filter((name) => name === undefined || name.endsWith('old'))).toEqual([]);
});

test('a folder that is renamed keeps its streams', async () => {
  const workspace = await Workspace.open();
  workspace.write('in/x/a', 'one\n');
  await workspace.sql(`CREATE TABLE t (v VARCHAR);
    CREATE CONTINUOUS PIPELINE p SOURCE FILESYSTEM PREFIX 'in' EXTRACT FORMAT csv INTO t SELECT $1; START PIPELINE p`);
  await expect.poll(() => workspace.column('FROM t')).toEqual(['one']);
  renameSync(workspace.path('in/x'), workspace.path('in/y'));
  workspace.append('in/y/a', 'two\n');
  await expect.poll(() => workspace.column('FROM t')).toEqual(['one', 'two']);
  expect(await workspace.files()).toEqual({ 'y/a': 'LOADED' });
});
