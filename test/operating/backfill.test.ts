import { renameSync } from 'node:fs';
import { describe, expect, test, vi } from 'vitest';
import { killedAt } from '../support/crash.ts';
import { fullClusters, numbered } from '../support/kafka.ts';
import { withPostgres } from '../support/postgres.ts';
import { Workspace } from '../support/workspace.ts';

const FILES = "SOURCE FILESYSTEM PREFIX 'in'";
const upTo = (from, to) => Array.from({ length: to - from }, (_, index) => from + index);

async function backfill(workspace, rest) {
  const [result] = await workspace.sql(`REPLAY PIPELINE p FROM ${rest}`);
  return result;
}

/** `open` gives a workspace, what comes before a table's name, and where that table can be queried. */
function onEveryTarget(open) {
  test('a range of files loads once through SIGKILL, beside the running pipeline', async () => {
    const { workspace, at, store } = await open();
    const lines = (file) => upTo(file * 100, file * 100 + 100).map((n) => (n === 250 ? 'x' : n));
    for (const file of upTo(0, 5)) workspace.writeOld(`in/${file}.csv`, `${lines(file).join('\n')}\n`);
    await workspace.sql(`CREATE TABLE ${at}t (n INT, file VARCHAR); CREATE TABLE ${at}u (file VARCHAR, n INT);
      CREATE CONTINUOUS PIPELINE p ${FILES} EXTRACT FORMAT csv INTO ${at}t SELECT $1, METADATA('filename');
      START PIPELINE p FOREGROUND`);
    const range = `FILE '1.csv' TO FILE 'in/3.csv' INTO ${at}u`;
    const args = ['sql', '--data', workspace.path('data'), '-e', `REPLAY PIPELINE p FROM ${range}`];
    // The middle file arrives late, so that the run which is killed has loaded only a part.
    renameSync(workspace.path('in/2.csv'), workspace.path('2.csv'));
    await workspace.reopen(() => killedAt('committed', 1, args, workspace.root));
    renameSync(workspace.path('2.csv'), workspace.path('in/2.csv'));
    const [before] = await store.column('SELECT count(*)::INT FROM u');
    expect(before).toBeGreaterThan(0);

    await workspace.sql('START PIPELINE p', { sequential: false });
    const { backfill: name, ...counts } = await backfill(workspace, range);
    expect(counts).toEqual({ loaded: 299 - before, filtered: 0, rejected: 1, read_earlier: before });
    expect(await backfill(workspace, range)).toMatchObject({ backfill: name, loaded: 0, read_earlier: 300 });
    expect(workspace.logs.at(-1)).toContain(`DROP PIPELINE ${name}`);
    expect(await store.column('SELECT n FROM u ORDER BY n')).toEqual(upTo(100, 400).filter((n) => n !== 250));
    expect((await workspace.sql(`AUDIT PIPELINE ${name}`)).map(({ result }) => result)).toEqual(['OK', 'OK']);
    expect(await workspace.column('SELECT pipeline_name FROM sys.pipeline_errors')).toEqual(['p', name]);
    workspace.writeOld('in/5.csv', '500\n');
    await vi.waitFor(async () => expect(await store.column('SELECT count(*)::INT FROM t')).toEqual([500]), 10_000);

    // The same statement gives the backfill the mended definition, and DROP forgets it.
    await workspace.sql(`CREATE OR REPLACE CONTINUOUS PIPELINE p ${FILES} EXTRACT FORMAT csv
      INTO ${at}t SELECT replace($1, 'x', '250'), METADATA('filename')`);
    await backfill(workspace, range);
    await workspace.sql(`REPLAY PIPELINE ${name} ERRORS`);
    expect(await store.column('SELECT n FROM u ORDER BY n')).toEqual(upTo(100, 400));
    await workspace.sql(`DROP PIPELINE ${name}`);
    expect(await backfill(workspace, range)).toMatchObject({ loaded: 300, read_earlier: 0 });
    await store.sql('DROP TABLE u; CREATE TABLE u (file VARCHAR, n BIGINT)');
    await workspace.sql(`CREATE OR REPLACE PIPELINE p ${FILES} EXTRACT FORMAT csv INTO ${at}t SELECT $1 AS n`);
    await expect(backfill(workspace, range)).rejects.toThrow(`To load afresh, run DROP PIPELINE ${name}`);
  });
}

describe('into the warehouse', () => {
  onEveryTarget(async () => {
    const workspace = await Workspace.open();
    return { workspace, at: '', store: workspace };
  });

  test('times, several blocks, keys, rollups and overlaps', async () => {
    const workspace = await Workspace.open();
    for (const day of [1, 2, 3, 4]) workspace.writeOld(`in/2024-05-0${day}.csv`, `1,${day}\n`);
    await workspace.sql(`CREATE TABLE t (id INT, v INT); CREATE TABLE u (id INT, v INT);
      CREATE TABLE k (id INT PRIMARY KEY, v INT); CREATE TABLE loose (id INT PRIMARY KEY, v INT);
      CREATE TABLE r (id INT PRIMARY KEY, v DOUBLE); CREATE TABLE r2 (id INT PRIMARY KEY, v DOUBLE);
      CREATE PIPELINE p ${FILES} PATH_TIMESTAMP_FORMAT 'yyyy-MM-dd' START_PATH_TIMESTAMP '2024-05-04' EXTRACT FORMAT csv
      INTO t SELECT $1, $2 INTO k SELECT $1, $2 VERSION BY v INTO loose SELECT $1, $2 ON DUPLICATE KEY REPLACE
      INTO r SELECT $1 AS id, avg($2::INT) AS v GROUP BY id; START PIPELINE p FOREGROUND`);
    const days = (from, to) => `TIMESTAMP '2024-05-0${from}' TO TIMESTAMP '2024-05-0${to}' INTO`;
    await backfill(workspace, `${days(1, 2)} t`);
    await backfill(workspace, `${days(2, 4)} public.t, u FOR t`);
    await backfill(workspace, 'EARLIEST TO LATEST INTO k, r2 FOR r');
    expect(await workspace.column('SELECT v FROM t ORDER BY v')).toEqual([1, 2, 3, 4]);
    expect(await workspace.column('SELECT v FROM u ORDER BY v')).toEqual([2, 3]);
    expect(await workspace.column('SELECT v FROM k UNION ALL SELECT v FROM r2')).toEqual([4, 2.5]);

    await workspace.sql('ALTER PIPELINE p RENAME TO q; ALTER PIPELINE q RENAME TO p');
    for (const [rest, reason] of [
      [`${days(4, 5)} t`, /Pipeline p may load, or have loaded, .*05-04.csv into public.t/],
      [`${days(3, 5)} u FOR t`, /Pipeline p_backfill_\w+ may load, or have loaded, .*05-03.csv/],
      [`${days(1, 2)} loose`, 'needs VERSION BY'],
      [`${days(1, 2)} u`, 'as in INTO u FOR t'],
      [`${days(1, 2)} t, t`, 'given twice'],
      [`${days(1, 2)} nowhere FOR t`, 'nowhere'],
      [`${days(7, 8)} t`, 'is in the range'],
      [`${days(3, 1)} t`, 'FROM is not before TO'],
      [`FILE 'b' TO FILE 'a' INTO t`, 'FROM is after TO'],
      ["TIMESTAMP 'soon' TO LATEST INTO t", 'TIMESTAMP takes a time'],
      ['1 TO 2 INTO t', 'have no offsets'],
      ['EARLIEST TO LATEST', 'Expected INTO'],
    ])
      await expect(backfill(workspace, rest), rest).rejects.toThrow(reason);
    expect(await workspace.sql('SHOW PIPELINES')).toHaveLength(4);
    await workspace.sql('DELETE FROM t WHERE v = 4');
    const { backfill: name } = await backfill(workspace, `${days(4, 5)} t FORCE`);
    expect(await workspace.column('SELECT v FROM t ORDER BY v')).toEqual([1, 2, 3, 4]);
    expect(await workspace.column(`EXPORT PIPELINE ${name}`)).toEqual([
      expect.stringMatching(/^REPLAY PIPELINE p FROM TIMESTAMP '2024-05-04T00:00:00.000Z' .* INTO t FOR t;$/),
    ]);
  });

  test('a file that joins its range is not loaded twice', async () => {
    const workspace = await Workspace.open();
    workspace.writeOld('in/1.csv', '1\n');
    await workspace.sql(`CREATE TABLE t (n INT);
      CREATE PIPELINE p ${FILES} START_FILENAME '5.csv' EXTRACT FORMAT csv INTO t SELECT $1`);
    const range = 'EARLIEST TO LATEST INTO t';
    await backfill(workspace, range);
    workspace.writeOld('in/2.csv', '2\n');
    expect(await backfill(workspace, range)).toMatchObject({ loaded: 1, read_earlier: 1 });
    workspace.writeOld('in/5.csv', '5\n');
    await workspace.run('START ALL PIPELINES');
    await expect(backfill(workspace, range)).rejects.toThrow(/Pipeline p may load, or have loaded, .*5.csv/);
    expect(await workspace.column('SELECT n FROM t ORDER BY n')).toEqual([1, 2, 5]);
  });
});

withPostgres('into PostgreSQL', (pg) => {
  onEveryTarget(async () => {
    const { workspace, database } = await pg.open();
    return { workspace, at: 'pg.', store: database };
  });
});

test.each(fullClusters())('offsets and times, on %s', async (_, open) => {
  const [kafka, workspace] = [await open(), await Workspace.open()];
  const topic = await kafka.createTopic(2, undefined, { 'retention.ms': '-1', 'retention.bytes': '-1' });
  const base = Math.floor(Date.now() / 1000) * 1000 - 60_000;
  const time = (n) => `TIMESTAMP '${new Date(base + n * 1000).toISOString()}'`;
  for (const partition of [0, 1]) {
    const messages = numbered(partition * 100, partition * 100 + 20);
    const timed = messages.map((value, n) => ({ value, timestamp: base + n * 1000 }));
    await kafka.produce(topic, timed, { partition });
  }
  await workspace.sql(`CREATE TABLE t (n INT); CREATE TABLE u (n INT); CREATE TABLE v (n INT);
    CREATE PIPELINE p SOURCE KAFKA BOOTSTRAP_SERVERS '${kafka.servers}' TOPIC '${topic}' GROUP_ID '${topic}'
      START_${time(15)} EXTRACT FORMAT json INTO t SELECT $n; START PIPELINE p FOREGROUND`);
  const positions = () => workspace.column("SELECT next_offset FROM sys.pipeline_partitions WHERE pipeline_name = 'p'");
  const rows = (table) => workspace.column(`SELECT n FROM ${table} ORDER BY n`);

  await backfill(workspace, `${time(10)} TO ${time(15)} INTO t`);
  expect(await rows('t')).toEqual([...upTo(10, 20), ...upTo(110, 120)]);
  await backfill(workspace, `OFFSETS '{"1": 2}' TO OFFSETS '{"1": 5}' INTO u`);
  const rest = `OFFSETS '{"1": 5}' TO LATEST INTO u`;
  await backfill(workspace, rest);
  await kafka.produce(topic, numbered(120, 121), { partition: 1 });
  expect(await backfill(workspace, rest)).toMatchObject({ loaded: 0 });
  expect(await rows('u')).toEqual(upTo(102, 120));
  expect([await positions(), await kafka.groupOffset(topic, topic)]).toEqual([[20, 20], 20]);

  await kafka.deleteBefore(topic, 4);
  for (const [range, reason] of [
    [`${time(16)} TO LATEST INTO t`, `Pipeline p may load, or have loaded, offsets 16 to 19 of ${topic}/0`],
    ['EARLIEST TO LATEST INTO u', /Pipeline p_backfill_\w+ may load/],
    [`OFFSETS '{"0": 1}' TO LATEST INTO v`, `FROM OFFSETS puts ${topic}/0 at 1, and it can be read from 4 to 20`],
    [`${time(1)} TO LATEST INTO v`, 'before offset 4 were deleted'],
    [`EARLIEST TO ${time(4000)} INTO v`, 'still to come'],
    [`OFFSETS '{"0": 5}' TO OFFSETS '{"1": 9}' INTO v`, 'Only one end'],
    [`OFFSETS '{"0": 9}' TO ${time(8)} INTO v`, 'would start at 9 and end at 8'],
    ['5 TO 9 INTO v', 'Each partition has its own offsets'],
  ])
    await expect(backfill(workspace, range), range).rejects.toThrow(reason);
  expect(await backfill(workspace, `EARLIEST TO ${time(6)} INTO v`)).toMatchObject({ loaded: 8 });
});
