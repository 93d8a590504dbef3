import { closeSync, openSync, writeSync } from 'node:fs';
import { expect, test } from 'vitest';
import { RangeReader } from '../../connectors/files/ranges.ts';
import { Snapshot } from '../../connectors/files/snapshot.ts';
import { Interrupted } from '../../connectors/files/store.ts';
import { DirectoryStore } from '../../connectors/filesystem/directory-store.ts';
import { UnreadableFile } from '../../src/core/errors.ts';
import { recordOf, writeAvro } from '../avro/write.ts';
import { writeOrc } from '../orc/write.ts';
import { Folder } from '../support/folder.ts';
import { memoryFile } from '../support/memory-file.ts';
import { Workspace } from '../support/workspace.ts';

const MIB = 2 ** 20;
const counting = (size) => Buffer.from(Uint32Array.from({ length: size / 4 }, (_, index) => index).buffer);
const rowsOf = (count, more) => Array.from({ length: count }, (_, a) => ({ a, ...more }));

test('near ranges share a read, a long one is split, and all come in the order asked for', async () => {
  const content = counting(12 * MIB);
  const file = memoryFile(content);
  const reader = new RangeReader(await Snapshot.take(file, true));
  const ranges = [
    [6 * MIB, 6 * MIB],
    [1000, 100],
    [MIB, 10],
    [0, 0],
    [8, 1050],
  ].map(([start, length]) => ({ start, length }));
  file.reads.length = 0;
  const expected = Buffer.concat(ranges.map(({ start, length }) => content.subarray(start, start + length)));
  expect((await reader.read(ranges)).equals(expected)).toBe(true);
  expect(file.reads).toEqual([
    [8, 1092],
    [MIB, 10],
    [6 * MIB, 4 * MIB],
    [10 * MIB, 2 * MIB - 65_536],
  ]);
  for (const [start, length] of [
    [-1, 2],
    [1, -1],
    [12 * MIB, 1],
    [0.5, 1],
    [0, Number.NaN],
  ])
    await expect(reader.read([{ start, length }])).rejects.toThrow(UnreadableFile);
  await expect(reader.read(Array(100).fill({ start: 0, length: 12 * MIB }))).rejects.toThrow(/more than 1 GiB/);
});

test.each([
  ['grows', true, (folder) => folder.append('a', 'more')],
  ['is cut', false, (folder) => folder.write('a', counting(MIB))],
  ['is written again, longer', false, (folder) => folder.write('a', counting(3 * MIB).reverse())],
  [
    'is changed in place',
    false,
    (folder) => {
      const descriptor = openSync(folder.path('a'), 'r+');
      writeSync(descriptor, 'x', 5000);
      closeSync(descriptor);
    },
  ],
])('a file that %s while it is read gives its first version or nothing', async (_, isReadable, change) => {
  const folder = new Folder();
  const content = counting(2 * MIB);
  const store = new DirectoryStore({ folder: folder.root, filter: { base: '' } });
  const opened = await store.open({ name: folder.writeOld('a', content) });
  const reader = new RangeReader(await Snapshot.take(opened, false));
  change(folder);
  const result = await reader.read([{ start: 4000, length: 2000 }]).catch((error) => error);
  await opened.close();
  expect(result).toEqual(isReadable ? content.subarray(4000, 6000) : expect.any(Interrupted));
});

const pipeline = (format, select, mode = '') =>
  `CREATE OR REPLACE ${mode} PIPELINE p SOURCE FILESYSTEM PREFIX 'in' EXTRACT FORMAT ${format} INTO t SELECT ${select}`;

test('an Avro file that is appended to goes on', async () => {
  const workspace = await Workspace.open();
  const fileOf = (count) => writeAvro(recordOf({ a: 'int' }), rowsOf(count), { blockBytes: 1 });
  workspace.write('in/a', fileOf(3));
  await workspace.sql(`CREATE TABLE t (a INT); ${pipeline('avro', '$a', 'CONTINUOUS')}; START PIPELINE p`);
  for (const count of [3, 5]) {
    await expect.poll(() => workspace.column('FROM t')).toEqual(rowsOf(count).map(({ a }) => a));
    workspace.append('in/a', fileOf(count + 2).subarray(fileOf(count).length));
  }
  await expect.poll(() => workspace.column('FROM t')).toEqual([0, 1, 2, 3, 4, 5, 6]);
  expect(workspace.logs.join()).not.toMatch(/rewritten/);
});

test('a file is still recognised after the pipeline selects other columns', async () => {
  const workspace = await Workspace.open();
  const rows = rowsOf(30, { b: 'b', c: '1' });
  rows[15].c = 'bad';
  const content = writeOrc({ a: 'int', b: 'string', c: 'string' }, rows, { stripeRows: 10 });
  workspace.writeOld('in/a', content);
  await workspace.sql('CREATE TABLE t (a INT, b VARCHAR, c INT)');
  expect(await workspace.run(`${pipeline('orc', '$a, $c')}; START PIPELINE p`)).toBe(false);
  for (const select of ['$a, $b', '$a, $b', '$b']) {
    workspace.writeOld('in/a', content);
    expect(await workspace.run(`${pipeline('orc', select)}; START PIPELINE p`)).toBe(true);
    expect(await workspace.files()).toEqual({ a: 'LOADED' });
  }
  expect(await workspace.column('SELECT a FROM t')).toEqual(rows.map(({ a }) => a));
});

test('a file that is rewritten with a column that it lacked is held', async () => {
  const workspace = await Workspace.open();
  const script = `CREATE TABLE t (a INT, b INT); ${pipeline('orc', '$a, $b')}; START PIPELINE p`;
  workspace.writeOld('in/a', writeOrc({ a: 'int' }, rowsOf(3)));
  expect(await workspace.run(script)).toBe(true);
  workspace.writeOld('in/a', writeOrc({ a: 'int', b: 'int' }, rowsOf(3, { b: 1 })));
  expect(await workspace.run(script)).toBe(true);
  expect(await workspace.files()).toEqual({ a: 'CHANGED' });
});
