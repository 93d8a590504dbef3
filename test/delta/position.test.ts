import { cpSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, onTestFinished, test, vi } from 'vitest';
import { horizonIn, horizonsOf, stacked } from '../../connectors/delta/position/position.ts';
import { horizonAt, RECORD } from '../support/horizons.ts';
import { field, Lake, schemaOf } from './lake.ts';
import { linesOf, logFile, replay } from './replay.ts';

const failsAs = (promise, kind, words = '') =>
  expect(promise).rejects.toMatchObject({ kind, message: expect.stringContaining(words) });

/** As Spark does it: files are removed, and `txn` actions stay. */
function restore(lake, version, operationParameters = { version }) {
  const kept = Array.from({ length: version + 1 }, (_, each) => linesOf(logFile(lake.table, each))).flat();
  const later = [...replay(lake.table).files.keys()].filter((path) => !kept.some(({ add }) => add?.path === path));
  lake.append(
    { commitInfo: { operation: 'RESTORE', operationParameters } },
    ...later.map((path) => ({ remove: { path } })),
  );
}

test('layers hold what a plain map would, and stay few', () => {
  const change = fc.tuple(fc.nat(60).map(String), fc.option(fc.nat().map(horizonAt)));
  const property = fc.property(
    fc.array(fc.array(change, { maxLength: 20 }), { maxLength: 60, size: 'max' }),
    (commits) => {
      const plain = new Map();
      let layers = [];
      for (const [id, changes] of commits.entries()) {
        const { below, top } = stacked(layers, new Map(changes));
        layers = [...below, { id, changes: top }];
        for (const [stream, horizon] of changes) plain.set(stream, horizon ?? undefined);
        expect(layers.length).toBeLessThanOrEqual(7);
      }
      expect(horizonsOf({ layers })).toEqual(new Map([...plain].filter(([, horizon]) => horizon)));
      for (const [stream, horizon] of plain) expect(horizonIn({ layers }, stream)).toBe(horizon);
    },
  );
  fc.assert(property, { seed: 6, numRuns: 50 });
});

test('a commit writes little, with 100,000 streams in the ledger', async () => {
  const lake = await Lake.open();
  const loader = await lake.hold();
  await loader.commit({ streams: Array.from({ length: 100_000 }, (_, index) => `old ${index}`) });
  for (let index = 0; index < 20; index++) await loader.commit({ streams: [`new ${index}`, `old ${index}`] });
  const sizes = lake.names(/\.json$/).map((name) => statSync(join(lake.table, name)).size);
  expect(sizes.filter((size) => size > 5000)).toHaveLength(1);
  const { horizons } = await lake.hold();
  expect([horizons.size, horizons.get('old 19'), horizons.get('old 20')]).toEqual([
    100_020,
    horizonAt(2),
    horizonAt(1),
  ]);
});

test('pipelines that commit at once each load every row', async () => {
  const lake = await Lake.open();
  const loaders = await Promise.all(['a', 'b', 'c'].map((name) => lake.hold(name)));
  await Promise.all(loaders.map((loader, index) => loader.loadEach(index * 8, index * 8 + 7)));
  expect((await lake.numbers()).sort((left, right) => left - right)).toEqual([...Array(24).keys()]);
  expect((await lake.hold('b')).position).toBe(8);
});

test('a stale hold is fenced, and its files are removed', async () => {
  const lake = await Lake.open();
  const [first, second, third] = [await lake.hold(), await lake.hold(), await lake.hold()];
  await first.load('SELECT 1');
  const before = lake.names(/\./);
  await failsAs(second.commit({ rows: second.rowsOf('SELECT 2'), rejected: [{ raw: Buffer.from('x') }] }), 'fenced');
  first.horizons.clear();
  await failsAs(first.load('SELECT 3'), 'fenced');
  expect(lake.names(/\./)).toEqual(before);
  await first.hold.amend({ record: { ...third.hold.record, epoch: 9 }, horizons: new Map() });
  await failsAs(third.hold.amend({ record: undefined, horizons: new Map() }), 'fenced');
});

test("another engine's properties are passed over, and its columns and rules are not", async () => {
  const lake = await Lake.open();
  const loader = await lake.hold();
  lake.alter({ configuration: { owner: 'me' } });
  await loader.load('SELECT 1');
  lake.alter({ schemaString: schemaOf(field('n', 'integer'), field('m', 'long')) });
  await failsAs(loader.load('SELECT 2'), 'altered');
  const next = await lake.hold();
  lake.alter({ configuration: { 'delta.constraints.small': 'n < 2' } });
  await failsAs(next.load('SELECT 3, 3'), 'fatal', 'the CHECK constraint small');
  expect(lake.names(/part-/)).toHaveLength(1);
});

test('an amendment moves and forgets horizons, and a drop leaves no file of the pipeline', async () => {
  const lake = await Lake.open();
  const loader = await lake.hold();
  await loader.commit({ streams: ['a', 'b', 'c', 'd', 'e', 'f'], rejected: [{ raw: Buffer.from('x') }] });
  const record = { ...RECORD, epoch: 2 };
  await loader.hold.amend({
    record,
    horizons: new Map([
      ['a', undefined],
      ['b', horizonAt(9)],
    ]),
  });
  const { hold } = await lake.hold();
  expect([hold.record, hold.horizons.size, hold.horizons.get('b')]).toEqual([record, 5, horizonAt(9)]);
  await hold.amend({ record: undefined, horizons: new Map() });
  expect(lake.names(/_penstock.*json/)).toEqual([]);
  expect(await lake.destination.acquire('p', [['t']])).toMatchObject({ record: undefined, horizons: new Map() });
});

test('after RESTORE the position is that of the restored version, also through an earlier RESTORE', async () => {
  const lake = await Lake.open();
  const loader = await lake.hold();
  await loader.loadEach(1, 12);
  restore(lake, 4);
  await failsAs(loader.load('SELECT 13'), 'fenced');
  const { version } = replay(lake.table);
  const next = await lake.hold();
  expect(next.position).toBe(3);
  await next.loadEach(4, 5);
  expect([await lake.numbers(), (await lake.hold()).position]).toEqual([[1, 2, 3, 4, 5], 5]);
  restore(lake, 4, { version: String(version) });
  expect((await lake.hold()).position).toBe(3);
  restore(lake, 0, { version: null, timestamp: '2020-01-01 00:00:00' });
  await failsAs(lake.hold(), 'fatal', 'VERSION AS OF');
  restore(lake, 0);
  expect((await lake.hold()).position).toBeUndefined();
});

test('a hold leaves no gap in a log that was put back from a backup', async () => {
  const lake = await Lake.open();
  const loader = await lake.hold();
  await loader.load('SELECT 1');
  cpSync(lake.table, lake.path('backup'), { recursive: true });
  await loader.loadEach(2, 3);
  rmSync(lake.table, { recursive: true });
  cpSync(lake.path('backup'), lake.table, { recursive: true });
  await failsAs(loader.load('SELECT 4'), 'fenced');
  expect([await lake.numbers(), (await lake.hold()).position]).toEqual([[1], 1]);
});

test('a hold takes no version that a clean-up has freed, and the position outlasts the clean-up', async () => {
  const lake = await Lake.open();
  const idle = await lake.hold();
  await idle.load('SELECT 1');
  await (await lake.hold('other')).loadEach(1, 8);
  for (let version = 0; version < 10; version++) rmSync(logFile(lake.table, version));
  await failsAs(idle.load('SELECT 2'), 'fenced');
  expect((await lake.hold()).position).toBe(1);
});

test('position files are removed once the log would have forgotten them', async () => {
  const lake = await Lake.open();
  const loader = await lake.hold();
  await loader.commit({ streams: ['a', 'b', 'c', 'd'] });
  await loader.loadEach(1, 7);
  vi.useFakeTimers({ toFake: ['Date'], now: Date.now() + 31 * 86_400_000 });
  onTestFinished(() => vi.useRealTimers());
  await loader.load('SELECT 8');
  expect(lake.names(/position-/)).toHaveLength(3);
  expect((await lake.hold()).horizons).toEqual(loader.horizons);
});

test('a position that is lost, or of a later format, is refused', async () => {
  const lake = await Lake.open();
  await (await lake.hold()).load('SELECT 1');
  const path = join(lake.table, replay(lake.table).commits.at(-1).penstock.position);
  const text = readFileSync(path, 'utf8');
  writeFileSync(path, text.replace('"format":1', '"format":2'));
  await failsAs(lake.hold(), 'fatal', 'later version');
  rmSync(path);
  await failsAs(lake.hold(), 'fatal', 'is missing');
  writeFileSync(path, text);
  for (const entry of [logFile(lake.table, 1), logFile(lake.table, 2)])
    writeFileSync(entry, readFileSync(entry, 'utf8').replace(/\{"txn".*\n/, ''));
  await failsAs(lake.hold(), 'fatal', 'has lost the transaction penstock:p');
});
