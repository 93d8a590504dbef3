import { mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { Lake } from './lake.ts';
import { checkpointActions, duck, linesOf, logFile, replay } from './replay.ts';

const UUID = '80a083e8-7026-4e79-81be-64bd76c43a11';
const file = (path, more) => ({ path, partitionValues: {}, size: 1, modificationTime: 2, dataChange: true, ...more });
const vector = (offset) => ({ storageType: 'u', pathOrInlineDv: 'abc', offset, sizeInBytes: 3, cardinality: 4 });
const ofKind = (actions, kind) => actions.flatMap((action) => action[kind] ?? []);
const checkpointOf = (lake, version) => logFile(lake.table, version, 'checkpoint.parquet');

test("a checkpoint keeps what holds of other engines' actions, and nothing else", async () => {
  const lake = await Lake.foreign({ name: 'n', description: 'd', configuration: { 'delta.checkpointInterval': '3' } });
  const now = Date.now();
  const whole = file('whole', {
    stats: '{"numRecords":1}',
    tags: { a: 'b' },
    baseRowId: 5,
    defaultRowCommitVersion: 1,
    clusteringProvider: 'liquid',
  });
  lake.append(
    ...[whole, file('a%20b'), file('expired'), file('vector', { deletionVector: vector(1) })].map((add) => ({ add })),
    ...['kept', 'gone'].map((domain) => ({ domainMetadata: { domain, configuration: '{}', removed: false } })),
    { txn: { appId: 'spark', version: 7 } },
    { cdc: file('_change_data/x') },
    { unheardOf: { a: 1 } },
  );
  const loader = await lake.hold();
  await loader.load('SELECT 1');
  const removed = [
    { path: 'a%20%62', deletionTimestamp: now, dataChange: false },
    { path: 'vector', deletionTimestamp: now, dataChange: true, deletionVector: vector(1) },
  ];
  const changed = file('vector', { deletionVector: vector(9) });
  lake.append(
    { add: changed },
    ...[...removed, { path: 'expired', deletionTimestamp: now - 8 * 86_400_000 }].map((remove) => ({ remove })),
    { domainMetadata: { domain: 'gone', configuration: '{}', removed: true } },
  );
  await loader.loadEach(2, 3);

  const actions = await checkpointActions(checkpointOf(lake, 6));
  const { metaData, protocol, files, transactions } = replay(lake.table);
  const ours = [...files.values()].filter(({ path }) => path.startsWith('part-'));
  expect(new Set(ofKind(actions, 'add'))).toEqual(new Set([whole, changed, ...ours]));
  expect(new Set(ofKind(actions, 'remove'))).toEqual(new Set(removed));
  expect(Object.fromEntries(ofKind(actions, 'txn').map(({ appId, version }) => [appId, version]))).toEqual(
    transactions,
  );
  expect(ofKind(actions, 'domainMetadata')).toEqual([{ domain: 'kept', configuration: '{}', removed: false }]);
  expect([ofKind(actions, 'metaData'), ofKind(actions, 'protocol')]).toEqual([[metaData], [protocol]]);
  expect(actions.map((action) => Object.keys(action).length)).toEqual(Array(12).fill(1));
  expect(linesOf(join(lake.table, '_delta_log/_last_checkpoint'))).toMatchObject([{ version: 6, size: 12 }]);
});

const FILES = '"add" IS NOT NULL';
const copy = (from, to, where, format = 'parquet') =>
  duck(`COPY (FROM '${from}' WHERE ${where}) TO '${to}' (FORMAT ${format})`);

test.each([
  [
    'in parts',
    async (lake, from) => {
      await copy(from, logFile(lake.table, 10, 'checkpoint.0000000001.0000000002.parquet'), FILES);
      await copy(from, logFile(lake.table, 10, 'checkpoint.0000000002.0000000002.parquet'), `NOT ${FILES}`);
      writeFileSync(logFile(lake.table, 10, 'checkpoint.0000000003.0000000003.parquet'), 'of an unfinished one');
    },
  ],
  [
    'in JSON, with a sidecar',
    async (lake, from) => {
      mkdirSync(join(lake.table, '_delta_log/_sidecars'));
      await duck(`COPY (SELECT "add" FROM '${from}' WHERE ${FILES}) TO '${lake.table}/_delta_log/_sidecars/s.parquet'`);
      const actions = [
        ...(await checkpointActions(from)).filter(({ add }) => !add),
        { sidecar: { path: 's.parquet' } },
      ];
      writeFileSync(
        logFile(lake.table, 10, `checkpoint.${UUID}.json`),
        actions.map((each) => JSON.stringify(each)).join('\n'),
      );
    },
  ],
])("another engine's checkpoint %s is read and carried on", async (_, rewrite) => {
  const lake = await Lake.open();
  await (await lake.hold()).loadEach(1, 9);
  await rewrite(lake, checkpointOf(lake, 10));
  rmSync(checkpointOf(lake, 10));
  for (let version = 0; version <= 10; version++) rmSync(logFile(lake.table, version));
  lake.write('t/_delta_log/_last_checkpoint', '{"version":99');
  const loader = await lake.hold();
  expect(loader.position).toBe(9);
  await loader.loadEach(10, 19);
  expect(ofKind(await checkpointActions(checkpointOf(lake, 20)), 'add')).toHaveLength(19);
});

test('a large table is checkpointed less often', async () => {
  const lake = await Lake.foreign({ configuration: { 'delta.checkpointInterval': '1' } });
  lake.append(...Array.from({ length: 4500 }, (_, index) => ({ add: file(`f${index}`) })));
  await (await lake.hold()).loadEach(1, 6);
  expect(lake.names(/checkpoint.parquet/).map((name) => Number(/\d+/.exec(name)))).toEqual([2, 7]);
});

test('a table that wants statistics as structs is left to its own engine to checkpoint', async () => {
  const configuration = { 'delta.checkpointInterval': '1', 'delta.checkpoint.writeStatsAsStruct': 'true' };
  const lake = await Lake.foreign({ configuration });
  await (await lake.hold()).loadEach(1, 2);
  expect([await lake.numbers(), lake.names(/checkpoint/)]).toEqual([[1, 2], []]);
});

test('in-commit timestamps rise, also after a checkpoint', async () => {
  const lake = await Lake.foreign({
    protocol: { minReaderVersion: 1, minWriterVersion: 7, writerFeatures: ['inCommitTimestamp'] },
    configuration: { 'delta.enableInCommitTimestamps': 'true', 'delta.checkpointInterval': '1' },
  });
  const future = Date.now() + 3_600_000;
  lake.append({ commitInfo: { inCommitTimestamp: future } });
  await lake.hold();
  await (await lake.hold()).load('SELECT 1');
  const stamps = [2, 3].map((version) => linesOf(logFile(lake.table, version))[0].commitInfo.inCommitTimestamp);
  expect(stamps).toEqual([future + 1, future + 2]);
});

test.each([
  ['version 1 is missing', (lake) => rmSync(logFile(lake.table, 1))],
  [
    '2.json is damaged',
    (lake) => writeFileSync(logFile(lake.table, 2), readFileSync(logFile(lake.table, 2)).subarray(0, -9)),
  ],
  ['checkpoint.parquet is damaged', (lake) => writeFileSync(checkpointOf(lake, 2), 'not Parquet at all')],
])('a broken log is refused: %s', async (words, damage) => {
  const lake = await Lake.open();
  await (await lake.hold()).load('SELECT 1');
  damage(lake);
  await expect(lake.hold()).rejects.toMatchObject({ kind: 'fatal', message: expect.stringContaining(words) });
});
