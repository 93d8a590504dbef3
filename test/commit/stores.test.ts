import { truncateSync } from 'node:fs';
import { DuckDBInstance } from '@duckdb/node-api';
import { Level } from 'level';
import { expect, test } from 'vitest';
import { Workspace } from '../support/workspace.ts';

const script = (select = '$1') => `CREATE TABLE t (v INT);
  CREATE PIPELINE p SOURCE FILESYSTEM PREFIX 'in' EXTRACT FORMAT csv INTO t SELECT ${select}; START PIPELINE p`;

async function editStore(workspace, edit) {
  const level = new Level(workspace.path('data/state'), { valueEncoding: 'json' });
  await edit(level);
  await level.close();
}

test('a state store of a later format is refused', async () => {
  const workspace = await Workspace.open();
  await expect(workspace.reopen(() => editStore(workspace, (level) => level.put('format', 99)))).rejects.toThrow(
    /state has format version 99/,
  );
});

test.each([0, 4096])('a warehouse whose making was cut short at %i bytes is made again', async (length) => {
  const workspace = await Workspace.open();
  await workspace.reopen(() => truncateSync(workspace.path('data/warehouse.duckdb'), length));
  workspace.write('in/a.csv', '1\n');
  await workspace.run(script());
  expect(await workspace.column('FROM t')).toEqual([1]);
});

test('a warehouse of a later format is refused', async () => {
  const workspace = await Workspace.open();
  const edit = async () => {
    const instance = await DuckDBInstance.create(workspace.path('data/warehouse.duckdb'));
    const connection = await instance.connect();
    await connection.run('UPDATE _penstock.format SET version = 99');
    connection.closeSync();
    instance.closeSync();
  };
  await expect(workspace.reopen(edit)).rejects.toThrow(/warehouse.duckdb has format version 99/);
});

test.each([
  ['drop', [1, 1], 1],
  ['replace', [1], 2],
])('an intent to %s that a crash cut short is completed', async (intent, values, epoch) => {
  const workspace = await Workspace.open();
  workspace.write('in/a.csv', '1\n');
  await workspace.run(script());
  await workspace.reopen(() =>
    editStore(workspace, async (level) => {
      const [[key, entry]] = await level.iterator({ gte: 'pipeline/', lt: 'pipeline0' }).all();
      await level.put(key, { ...entry, intent });
    }),
  );
  await workspace.run(script());
  expect(await workspace.column('FROM t')).toEqual(values);
  expect(await workspace.column('SELECT epoch FROM _penstock.horizons')).toEqual([epoch]);
});
