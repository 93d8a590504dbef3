import { existsSync, rmSync } from 'node:fs';
import { lastValueFrom, tap } from 'rxjs';
import { expect, test } from 'vitest';
import { filesystem } from '../../connectors/filesystem/definition.ts';
import { delimited } from '../../operators/extract/delimited/format.ts';
import { Folder } from '../support/folder.ts';
import { Workspace } from '../support/workspace.ts';

async function accessOf(folder, options) {
  return (await filesystem.create({ prefix: 'in', sort_by: 'filename', ...options }, folder.root)).files;
}

async function namesOf(folder, options) {
  const { root, list } = await accessOf(folder, options);
  return (await list('')).map(({ name }) => name.slice(root.length));
}

test('NAME_PREFIX is the start of a path, and FILTER_REGEX is for the rest of it', async () => {
  const folder = new Folder();
  for (const name of ['a/x', 'a/x.csv', 'a/x1/y.csv', 'a/y/x.csv', 'a/[x].csv', 'x']) folder.write(`in/${name}`, '');
  expect(await namesOf(folder, { name_prefix: 'a/x' })).toEqual(['a/x', 'a/x.csv', 'a/x1/y.csv']);
  expect(await namesOf(folder, { name_prefix: 'a/x', filter_regex: '1/.*|z' })).toEqual(['a/x', 'a/x1/y.csv']);
  expect(await namesOf(folder, { name_prefix: 'a/[x' })).toEqual(['a/[x].csv']);
  expect(await namesOf(folder, { name_prefix: 'a/y/' })).toEqual(['a/y/x.csv']);
  expect(await namesOf(folder, { name_prefix: 'none/x' })).toEqual([]);
  await expect(namesOf(folder, { prefix: 'out', name_prefix: 'x' })).rejects.toThrow(/there is no folder/);
  await expect(namesOf(folder, { name_prefix: 'x', filter: '*' })).rejects.toThrow(/not with a glob/);
});

test('OBJECT_KEY names files, and each must be one', async () => {
  const folder = new Folder();
  for (const name of ['a', 'b/c.tmp', 'd']) folder.write(`in/${name}`, '');
  expect(await namesOf(folder, { object_key: ['b/c.tmp', 'a'] })).toEqual(['a', 'b/c.tmp']);
  for (const key of ['b', 'e'])
    await expect(namesOf(folder, { object_key: [key] })).rejects.toThrow(/there is no file/);
});

test('given files are read whole and in order, and only in the versions given', async () => {
  const folder = new Folder();
  for (const name of ['a', 'b', 'c']) folder.write(`in/${name}`, name);
  const access = await accessOf(folder);
  const [a, , c] = await access.list('');
  const read = async () => {
    const slices = [];
    const take = ({ kind, read, bytes, end }) => {
      if (kind !== 'slice') return;
      slices.push(`${bytes} ${end}`);
      read.finish({ pending: false });
    };
    const source = access.only([c, a]).open({
      credits: { acquire: async () => {} },
      ledger: { checkpoints: new Map(), note: () => {} },
      reading: { format: { ...delimited, scanning: { createSplitter: () => () => 0 } }, options: {} },
    });
    await lastValueFrom(source.pipe(tap(take)));
    return slices;
  };
  expect(await read()).toEqual(['c final', 'a final']);
  folder.append('in/a', 'more');
  await expect(read()).rejects.toThrow(/a: the file was changed or removed after it was listed/);
});

test('only the version that was listed is removed', async () => {
  const folder = new Folder();
  for (const name of ['a', 'b', 'c']) folder.write(`in/${name}`, name);
  const access = await accessOf(folder);
  const files = await access.list('');
  folder.append('in/b', 'more');
  rmSync(folder.path('in/c'));
  expect(await access.remove(files)).toEqual([files[1]]);
  expect(files.map(({ name }) => existsSync(name))).toEqual([false, true, false]);
});

test('FILE_ERROR decides whether a missing or a broken file fails a batch', async () => {
  const workspace = await Workspace.open();
  workspace.writeOld('in/sub/good', '1\n');
  workspace.writeOld('in/sub/broken.gz', 'x');
  const run = (keys, policy) =>
    workspace.run(`DROP PIPELINE IF EXISTS p; CREATE OR REPLACE TABLE t (name VARCHAR);
      CREATE PIPELINE p SOURCE FILESYSTEM PREFIX 'in' OBJECT_KEY ['sub/good', ${keys}] EXTRACT FORMAT csv
      INTO t SELECT METADATA('relative_filename'); START PIPELINE p ${policy && `ERROR FILE_ERROR ${policy}`}`);
  expect(await run("'missing'", '')).toBe(false);
  expect(await run("'missing'", 'FAIL')).toBe(false);
  expect(await run("'missing'", 'SKIP_MISSING_FILE')).toBe(true);
  expect(workspace.logs.join()).toMatch(/there is no file .*missing/);
  expect(await run("'sub/broken.gz'", 'SKIP_MISSING_FILE')).toBe(false);
  expect(await run("'missing', 'sub/broken.gz'", 'TOLERATE')).toBe(true);
  expect(await workspace.column('FROM t')).toEqual(['sub/good']);
  expect(await workspace.files()).toEqual({ 'sub/broken.gz': 'FAILED', 'sub/good': 'LOADED' });
});

test('a file that vanishes unread fails a run only under FILE_ERROR FAIL', async () => {
  const workspace = await Workspace.open();
  await workspace.sql(`CREATE TABLE t (n INT);
    CREATE PIPELINE p SOURCE FILESYSTEM PREFIX 'in' EXTRACT FORMAT csv INTO t SELECT $1`);
  for (const [name, policy] of [
    ['a', ''],
    ['b', 'ERROR FILE_ERROR FAIL'],
  ]) {
    workspace.writeOld(`in/${name}`, '1\nbad\n');
    expect(await workspace.run('START PIPELINE p')).toBe(false);
    rmSync(workspace.path('in', name));
    expect(await workspace.run(`START PIPELINE p ${policy}`)).toBe(policy === '');
  }
  expect(await workspace.files()).toEqual({ a: 'VANISHED', b: 'VANISHED' });
});

test('inline text is one file, which loads once', async () => {
  const workspace = await Workspace.open();
  const script = `CREATE TABLE t (v VARCHAR, file VARCHAR);
    CREATE PIPELINE p SOURCE INLINE e'é\\nb' EXTRACT FORMAT csv CHARSET_NAME 'latin1' INTO t SELECT $1, METADATA('filename');
    START PIPELINE p`;
  for (const _ of [1, 2]) expect(await workspace.run(script)).toBe(true);
  expect((await workspace.sql('FROM t')).map(Object.values)).toEqual([
    ['é', 'inline'],
    ['b', 'inline'],
  ]);
});
