import { expect, onTestFinished, test } from 'vitest';
import { DuckDbTarget } from '../../connectors/duckdb/target.ts';
import { Warehouse } from '../../connectors/duckdb/warehouse.ts';
import { Folder } from '../support/folder.ts';

async function open() {
  const warehouse = await Warehouse.open(new Folder().root);
  onTestFinished(() => warehouse.close());
  await warehouse.query('CREATE TABLE t (v INT)');
  const target = new DuckDbTarget(warehouse);
  const table = await target.describeTable(['t']);
  const registration = { database: 'warehouse', name: 'p', id: 'one', fingerprint: 'source', tables: [table] };
  const acquire = async () => {
    const writer = await target.acquire(registration);
    onTestFinished(() => writer.close());
    return writer;
  };
  /** Commits one row from where the writer believes that the stream is. */
  const commit = (writer, value, streamId = 's') => {
    const from = writer.horizons.get(streamId);
    const place = { position: (from?.place.position ?? 0) + 1, line: 1 };
    const to = { epoch: writer.epoch, name: streamId, place, loaded: place.position, filtered: 0, rejected: 0 };
    return writer.commit({
      rows: [{ table, columns: ['v'], query: `SELECT ${value} AS v` }],
      rejected: [],
      advances: [{ streamId, from, to }],
    });
  };
  return { target, registration, acquire, commit, values: async () => (await warehouse.query('FROM t')).flat() };
}

const FENCED = { kind: 'fenced' };

test("a stale writer commits nothing, at a stream's start or later", async () => {
  const { acquire, commit, values } = await open();
  for (const value of [1, 2]) {
    const [first, second] = [await acquire(), await acquire()];
    await commit(first, value);
    await expect(commit(second, -value)).rejects.toMatchObject(FENCED);
  }
  expect(await values()).toEqual([1, 2]);
});

test('of two writers at once, one wins', async () => {
  const { acquire, commit, values } = await open();
  for (let round = 0; round < 10; round++) {
    const writers = [await acquire(), await acquire()];
    const outcomes = await Promise.allSettled(writers.map((writer) => commit(writer, round, `s${round >> 1}`)));
    expect(outcomes.map(({ reason }) => reason?.kind ?? 'committed').sort()).toEqual(['committed', 'fenced']);
  }
  expect(await values()).toEqual([0, 1, 2, 3, 4, 5, 6, 7, 8, 9]);
});

test('replacing raises the epochs, and dropping retires the id', async () => {
  const { target, registration, acquire, commit, values } = await open();
  await commit(await acquire(), 1);
  const beforeReplace = await acquire();
  await target.register(registration, true);
  await expect(commit(beforeReplace, -1)).rejects.toMatchObject(FENCED);
  const beforeDrop = await acquire();
  expect(beforeDrop.horizons.get('s')).toMatchObject({ epoch: 2, place: { position: 1 } });
  await target.retire(registration);
  await expect(commit(beforeDrop, -2, 'another')).rejects.toMatchObject(FENCED);
  expect(await target.register({ ...registration, id: 'two' }, false)).toMatchObject({
    pipelineId: 'two',
    horizons: new Map(),
  });
  expect(await values()).toEqual([1]);
});

test('a known name with another source is refused, except through OR REPLACE', async () => {
  const { target, registration } = await open();
  await target.register(registration, false);
  const other = { ...registration, id: 'two', fingerprint: 'elsewhere' };
  await expect(target.register(other, false)).rejects.toThrow(/another source.*OR REPLACE/);
  expect(await target.register(other, true)).toMatchObject({ pipelineId: 'one' });
});
