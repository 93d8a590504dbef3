import { describe, expect, test, vi } from 'vitest';
import { penstock } from '../support/command.ts';
import { killedAt } from '../support/crash.ts';
import { FakeKafka } from '../support/kafka-fake.ts';
import { withPostgres } from '../support/postgres.ts';
import { Workspace } from '../support/workspace.ts';

const FILES = "SOURCE FILESYSTEM PREFIX 'in' EXTRACT FORMAT";
const lines = (count, line) => Array.from({ length: count }, (_, index) => `${line(index)}\n`).join('');

/** Each line of the result, as `outcome records` and any reason for not replaying. */
async function replay(workspace, where = '') {
  const rows = await workspace.sql(`REPLAY PIPELINE p ERRORS ${where}`);
  return rows.map(
    ({ outcome, records, detail }) => `${outcome} ${records}${outcome === 'NOT REPLAYED' ? `: ${detail}` : ''}`,
  );
}

async function expectBalanced(workspace) {
  const checks = await workspace.sql('AUDIT PIPELINE p');
  expect(checks.map(({ check, result }) => [check.split(' ')[0], result])).toEqual([
    ['rejected', 'OK'],
    ['rows', 'OK'],
  ]);
}

const shownReplayed = (workspace) =>
  workspace.column('SELECT replayed_at IS NOT NULL FROM sys.pipeline_errors ORDER BY record_number');

/** `open` gives a workspace, the name that table `t` has in INTO, and where that table can be queried. */
function onEveryTarget(open) {
  async function openKafka(columns, messages) {
    const [rig, kafka] = [await open(), await FakeKafka.open()];
    kafka.createTopic(1, 'k');
    kafka.produce('k', messages);
    await rig.workspace.sql(`CREATE TABLE ${rig.t} (${columns})`);
    const define = (select) =>
      rig.workspace.sql(`CREATE OR REPLACE PIPELINE p SOURCE KAFKA BOOTSTRAP_SERVERS '${kafka.servers}' TOPIC 'k'
        EXTRACT FORMAT json INTO ${rig.t} SELECT ${select}`);
    return { ...rig, kafka, define };
  }
  const MENDED = `replace($n, 'x', '') AS n, METADATA('partition') AS part, METADATA('offset') AS at_offset`;

  test('T3: good, garbage, good; the garbage is kept with its place, and is replayed once', async () => {
    const messages = ['{"n":"1"}', '{"n":"2x"}', '{"n":"3"}'];
    const { workspace, store, define, kafka } = await openKafka('n INT, part INT, at_offset BIGINT', messages);
    await define(MENDED.replace(`replace($n, 'x', '')`, '$n'));
    await workspace.sql('START PIPELINE p FOREGROUND');
    expect(await store.column('SELECT n FROM t ORDER BY n')).toEqual([1, 3]);
    expect(await workspace.sql('SELECT source_name, record_number, raw FROM sys.pipeline_errors')).toEqual([
      { source_name: 'k/0', record_number: 1, raw: '{"n":"2x"}' },
    ]);
    expect(await replay(workspace)).toEqual(['REJECTED AGAIN 1']);
    await define(MENDED);
    expect(await replay(workspace)).toEqual(['LOADED 1']);
    expect(await replay(workspace)).toEqual(['ALREADY REPLAYED 1']);
    expect(await store.column('SELECT n * 10 + at_offset::INT FROM t ORDER BY n')).toEqual([10, 21, 32]);
    expect(await shownReplayed(workspace)).toEqual([true]);

    kafka.produce('k', ['{"n":"4"}', 'garbage', '']);
    await workspace.sql('START PIPELINE p FOREGROUND');
    expect(await replay(workspace)).toEqual([
      'ALREADY REPLAYED 1',
      'REJECTED AGAIN 1',
      'NOT REPLAYED 1: it has no bytes',
    ]);
    await expectBalanced(workspace);
    await workspace.sql('CLEAR PIPELINE ERRORS');
    expect(await replay(workspace)).toEqual([]);
    expect((await workspace.sql('AUDIT PIPELINE p')).at(-1)).toMatchObject({ result: 'OK', found: 4 });
  });

  test('leaves a record to the pipeline that was moved back over it', async () => {
    const { workspace, store, define } = await openKafka('n INT, part INT, at_offset BIGINT', [
      '{"n":"1x"}',
      '{"n":"2y"}',
    ]);
    await define('$n');
    await workspace.sql('START PIPELINE p FOREGROUND');
    await define(MENDED);
    await workspace.sql('ALTER PIPELINE p SET OFFSETS EARLIEST');
    expect(await replay(workspace)).toEqual([
      expect.stringMatching(/^NOT REPLAYED 2: .*(rewind|moved the pipeline back)/),
    ]);
    await workspace.sql('START PIPELINE p FOREGROUND');
    await define(MENDED.replace(`'x'`, `right($n, 1)`));
    expect(await replay(workspace)).toContain('LOADED 1');
    expect(await store.column('SELECT n FROM t ORDER BY n')).toEqual([1, 2]);
  });

  test('needs VERSION BY for a keyed table, and then keeps the newer row', async () => {
    const messages = ['{"id":1,"v":1,"n":"1x"}', '{"id":1,"v":2,"n":"2"}', '{"id":2,"v":1,"n":"3x"}'];
    const { workspace, store, define } = await openKafka('id INT PRIMARY KEY, v INT, n INT', messages);
    await define('$id, $v, $n ON DUPLICATE KEY REPLACE');
    await workspace.sql('START PIPELINE p FOREGROUND');
    await expect(replay(workspace)).rejects.toThrow('needs VERSION BY');
    await define(`$id, $v, replace($n, 'x', '') AS n ON DUPLICATE KEY REPLACE VERSION BY v`);
    expect(await replay(workspace)).toEqual(['LOADED 1', 'FILTERED 1']);
    expect(await store.column('SELECT n FROM t ORDER BY id')).toEqual([2, 3]);
  });

  test('replays what WHERE chooses from files, beside the running pipeline and another replay', async () => {
    const { workspace, t, store } = await open();
    const define = (value) => `CREATE OR REPLACE CONTINUOUS PIPELINE p ${FILES} csv NUM_HEADER_LINES 1
      INTO ${t} SELECT ${value} AS n, METADATA('filename') AS file, METADATA('line_number') AS line WHERE n <> 4`;
    workspace.writeOld('in/a.csv', 'm,n\na,1\n"b\nb",2x\nc,3x\nd,4x\ne,1x\nf,-5x\ng,6x');
    await workspace.sql(`CREATE TABLE ${t} (n INT PRIMARY KEY CHECK (n > 0), file VARCHAR, line INT);
      ${define('$2')}; START PIPELINE p FOREGROUND; ${define(`replace($2, 'x', '')`)}`);
    expect(await replay(workspace, `WHERE raw LIKE '%2x%' -- the first`)).toEqual(['LOADED 1']);
    await expect(replay(workspace, 'WHERE nonsense')).rejects.toThrow('nonsense');

    await workspace.sql('START PIPELINE p', { sequential: false });
    workspace.writeOld('in/b.csv', `m,n\n${lines(2000, (index) => `z,${100 + index}`)}`);
    const other = () => penstock(['sql', '--data', workspace.path('data'), '-e', 'REPLAY PIPELINE p ERRORS']);
    const ends = await Promise.all([other(), other()]);
    expect(ends).toMatchObject([{ code: 0 }, { code: 0 }]);
    expect(await replay(workspace)).toEqual(['ALREADY REPLAYED 4', 'REJECTED AGAIN 2']);
    await vi.waitFor(
      async () => expect(await workspace.status()).toMatchObject({ status: 'RUNNING', records_loaded: 2001 }),
      10_000,
    );
    expect(await store.column('SELECT n * 100 + line FROM t WHERE n < 100 ORDER BY n')).toEqual([102, 203, 305, 609]);
    expect(await shownReplayed(workspace)).toEqual([true, true, true, false, false, true]);
    await expectBalanced(workspace);

    await workspace.sql(`STOP PIPELINE p; ALTER PIPELINE p DROP FILE 'in/a.csv'`);
    await store.sql('DELETE FROM t WHERE n < 100');
    await workspace.sql('START PIPELINE p FOREGROUND');
    await expectBalanced(workspace);
  });

  test('loads each record once, though killed between its transactions', async () => {
    const count = 9000;
    const messages = Array.from({ length: count }, (_, index) => `{"n":"${index}x"}`);
    const { workspace, store, define } = await openKafka('n INT, part INT, at_offset BIGINT', messages);
    await define('$n');
    await workspace.sql('START PIPELINE p FOREGROUND');
    await define(MENDED);
    const loaded = async () => (await store.column('SELECT count(*)::INT FROM t'))[0];
    const args = ['sql', '--data', workspace.path('data'), '-e', 'REPLAY PIPELINE p ERRORS'];
    await workspace.reopen(async () => {
      for (const _ of [1, 2]) await killedAt('committed', 1, args, workspace.root);
    });
    const before = await loaded();
    expect(before).toBeGreaterThan(count / 2);
    await expectBalanced(workspace);
    expect(await replay(workspace)).toEqual([`LOADED ${count - before}`, `ALREADY REPLAYED ${before}`]);
    expect(await store.column('SELECT count(DISTINCT n)::INT FROM t')).toEqual([await loaded()]);
    expect(await shownReplayed(workspace)).toEqual(messages.map(() => true));
    await expectBalanced(workspace);
  });
}

describe('REPLAY into the warehouse', () => {
  onEveryTarget(async () => {
    const workspace = await Workspace.open();
    return { workspace, t: 't', store: workspace };
  });

  test.each([
    ['json', '[{"n":"1x"},\n{"n":"2"},{"n":"3x"}]', '$n'],
    ['json', '{"n":"1x"}\n{"n":"2"}\n{"n":"3x"}\n', '$n'],
    ['fixed WIDTHS [2]', '1x\n2 \n3x\n', '$1'],
    ["binary RECORD_LENGTH 2 WIDTHS [2] FIELD_TYPES ['text']", '1x2 3x', '$1'],
  ])('reads %s again: %j', async (format, content, field) => {
    const workspace = await Workspace.open();
    await workspace.load({ columns: 'n INT', format, select: `${field} AS n`, content });
    const define = (as, value) =>
      workspace.sql(`CREATE OR REPLACE PIPELINE p ${FILES} ${as} INTO t SELECT ${value} AS n`);
    await define('csv', '$1');
    expect(await replay(workspace)).toEqual(['NOT REPLAYED 2: it was cut from its file as another format']);
    await define(format, `replace(${field}, 'x', '')`);
    expect(await replay(workspace)).toEqual(['LOADED 2']);
    expect(await workspace.column('SELECT n FROM t ORDER BY n')).toEqual([1, 2, 3]);
  });

  test('says what it cannot replay', async () => {
    const workspace = await Workspace.open();
    workspace.writeOld('in/a.csv', 'x\n');
    await workspace
      .run(`CREATE TABLE t (n INT); CREATE PIPELINE p ${FILES} csv INTO t SELECT $1; START PIPELINE p`)
      .catch(() => {});
    expect(await replay(workspace)).toEqual(['NOT REPLAYED 1: a run failed at it, and the next run reads it again']);
    await workspace.sql(`CREATE TABLE r (n INT PRIMARY KEY, c BIGINT);
      CREATE CONNECTION lake TYPE = 'delta' URL = 'lake/'; CREATE TABLE lake.t (n INT)`);
    for (const [rest, reason] of [
      ['parquet INTO t SELECT $n', 'PARQUET is read only from whole files'],
      [`csv INTO t SELECT METADATA('record_number') AS n`, 'is not kept with them'],
      ['csv INTO r SELECT $1 AS n, count(*) AS c GROUP BY n', 'is a rollup'],
      ['csv INTO lake.t SELECT $1', 'a delta target cannot mark'],
    ]) {
      await workspace.sql(`DROP PIPELINE p; CREATE PIPELINE p ${FILES} ${rest}`);
      await expect(replay(workspace)).rejects.toThrow(reason);
    }
    await expect(replay(workspace, 'WHERE')).rejects.toThrow('WHERE needs a condition');
  });
});

withPostgres('REPLAY into PostgreSQL', (pg) => {
  onEveryTarget(async () => {
    const { workspace, database } = await pg.open();
    return { workspace, t: 'pg.t', store: database };
  });

  test('gives a record only to the target that rejected it, and yields to a replay from another process', async () => {
    const { workspace, database } = await pg.open();
    workspace.writeOld('in/a.csv', '1\n2\n3\n');
    await workspace.sql(`CREATE TABLE t (n INT); CREATE TABLE pg.t (n INT CONSTRAINT small CHECK (n < 2));
      CREATE CONTINUOUS PIPELINE p ${FILES} csv INTO t SELECT $1 INTO pg.t SELECT $1; START PIPELINE p FOREGROUND`);
    await database.sql('ALTER TABLE t DROP CONSTRAINT small');
    const rival = await database.connect();
    await rival.query(
      'BEGIN; UPDATE _penstock.rejects SET replayed_at = now() WHERE record_number = 2; INSERT INTO t VALUES (2)',
    );
    const replaying = replay(workspace);
    await vi.waitFor(
      async () => expect(await database.sql('SELECT FROM pg_locks WHERE NOT granted')).toHaveLength(1),
      10_000,
    );
    await rival.query('COMMIT');
    expect(await replaying).toEqual(['LOADED 1', 'ALREADY REPLAYED 1']);
    for (const store of [workspace, database])
      expect(await store.column('SELECT n FROM t ORDER BY n')).toEqual([1, 2, 3]);
  });
});
