import { renameSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { penstock } from '../support/command.ts';
import { COMMIT_STEPS, killedAt } from '../support/crash.ts';
import { fullClusters } from '../support/kafka.ts';
import { Workspace } from '../support/workspace.ts';
import { onBothTargets, picker, Rig } from './rig.ts';

const COLUMNS = `minute TIMESTAMP, k VARCHAR, n INT, counted BIGINT, big INT, total DECIMAL(12,2), whole BIGINT, mean DECIMAL(12,4),
  low DECIMAL(8,3), spread INT, opening INT, closing INT`;
const ROLLUP = `INTO {t} SELECT time_bucket(INTERVAL '1 minute', $ts), $k, count(*), count($x), count(*) FILTER (WHERE $y > 2), sum($x), sum($y),
    avg($x), min($x), max($y) - min($y), first($y ORDER BY $ts), last($y, $ts)
  WHERE $k IS DISTINCT FROM 'unwanted' GROUP BY 1, k`;
/** The target's own GROUP BY, over all the records at once. */
const WHOLE = `SELECT date_trunc('minute', ts), k, count(*), count(x), count(*) FILTER (WHERE y > 2), sum(x)::DECIMAL(12,2), sum(y),
    avg(x)::DECIMAL(12,4), min(x), max(y) - min(y), (array_agg(y ORDER BY ts, y NULLS LAST) FILTER (WHERE ts IS NOT NULL))[1],
    (array_agg(y ORDER BY ts DESC, y DESC NULLS FIRST) FILTER (WHERE ts IS NOT NULL))[1]
  FROM records WHERE k IS DISTINCT FROM 'unwanted' GROUP BY 1, 2`;
const STORED = 'SELECT minute, k, n, counted, big, total, whole, mean, low, spread, opening, closing FROM t';

/** Seeded records in no order of time, with NULLs and ties. The sound ones are also put in a table `records`. */
async function makeRecords(rig, count) {
  const pick = picker(count);
  const records = Array.from({ length: count }, () => ({
    ts: pick([null, ...['00:01', '00:01', '00:59', '01:00', '01:30', '07:00'].map((time) => `2024-01-01 10:${time}`)]),
    k: pick(['a', 'A', 'a', null, 'unwanted']),
    x: pick(['0.004', '0.004', '1.256', '-3.5', '1000.001', null]),
    y: pick([1, 2, 3, 4, 5, 6, -7, 8, 9, null, 'bad']),
  }));
  const values = records
    .filter(({ y }) => y !== 'bad')
    .map((record) => `(${Object.values(record).map((value) => (value === null ? 'NULL' : `'${value}'`))})`);
  await rig.sql(
    `CREATE TABLE records (ts TIMESTAMP, k VARCHAR, x DECIMAL(8,3), y INT); INSERT INTO records VALUES ${values}`,
  );
  return records;
}

async function expectWhole(rig) {
  const [stored, whole] = [
    await rig.rows(`${STORED} ORDER BY 1, 2`),
    await rig.rows(`SELECT * FROM (${WHOLE}) AS whole (a, b, c, d, e, f, g, h, i, j, k, l) ORDER BY 1, 2`),
  ];
  expect(whole.length).toBeGreaterThan(8);
  expect(stored).toEqual(whole);
}

onBothTargets((open) => {
  test('a rollup equals one GROUP BY over the whole input, under any batching', async () => {
    const rig = await open();
    const records = await makeRecords(rig, 90);
    const bad = records.flatMap(({ k, y }, index) => (y === 'bad' && k !== 'unwanted' ? [index] : []));
    for (const size of [23, 90]) {
      await rig.create(COLUMNS, ROLLUP);
      const { loaded, filtered, rejected } = await rig.feed(records, size);
      expect([rejected, loaded + filtered + rejected.length]).toEqual([bad, 90]);
      await expectWhole(rig);
    }
  });

  test('and under SIGKILL at each step of a commit', async () => {
    const rig = await open();
    const { workspace } = rig;
    const records = await makeRecords(rig, 200);
    await rig.create(COLUMNS, ROLLUP);
    workspace.write('start.sql', 'START PIPELINE p ERROR LIMIT -1');
    const args = ['run', 'start.sql', '--data', 'data'];
    await workspace.reopen(async () => {
      for (const [index, step] of COMMIT_STEPS.entries()) {
        const lines = records.slice(index * 50, index * 50 + 50).map((record) => `${JSON.stringify(record)}\n`);
        workspace.writeOld(`${rig.folder}/${index}.json`, lines.join(''));
        await killedAt(step, 1, args, workspace.root);
      }
      expect(await penstock(args, { cwd: workspace.root })).toMatchObject({ code: 0 });
    });
    await expectWhole(rig);
  });

  test('the record that would overflow a sum is rejected, and a rollup may have no groups', async () => {
    const rig = await open();
    const records = [30_000, 2000, 1000, 700].map((x) => ({ x }));
    expect(
      await rig.load('n INT, total SMALLINT', 'INTO {t} SELECT count(*), sum($x) GROUP BY ALL', records),
    ).toMatchObject({
      rows: [[3, 32_700]],
      rejected: [2],
      errors: [{ column: 'total' }],
    });
  });

  test('two pipelines that roll up into one table at once lose nothing', async () => {
    const rig = await open();
    await rig.sql('CREATE TABLE t (k INT, n INT)');
    const names = ['a', 'b', 'c'];
    for (const name of names) rig.workspace.writeOld(`in/${name}/a.csv`, '1\n2\n1\n');
    await rig.workspace.sql(
      names
        .map(
          (name) =>
            `CREATE PIPELINE ${name} SOURCE FILESYSTEM PREFIX 'in/${name}' EXTRACT FORMAT csv INTO ${rig.t} SELECT $1, count(*) GROUP BY 1;`,
        )
        .join(''),
    );
    await rig.workspace.run('START ALL PIPELINES', { sequential: false });
    expect(await rig.rows()).toEqual([
      [1, 6],
      [2, 3],
    ]);
  });

  test('a table refuses the records that it has counted, from any pipeline, until it is emptied', async () => {
    const rig = await open();
    const { workspace } = rig;
    await rig.sql('CREATE TABLE t (n INT)');
    const count = (source) =>
      workspace.run(`DROP PIPELINE IF EXISTS p;
        CREATE PIPELINE p SOURCE ${source} EXTRACT FORMAT csv INTO ${rig.t} SELECT count(*) GROUP BY ALL; START PIPELINE p`);
    const refused = async (source) =>
      expect([await count(source), workspace.logs.at(-1)]).toEqual([
        false,
        expect.stringMatching(/holds the sums of .* twice.*empty it/),
      ]);
    workspace.writeOld('in/x/a.csv', '1\n2\n');
    for (const source of ["FILESYSTEM PREFIX 'in/x'", "INLINE '1'", "INLINE '2'"]) await count(source);
    await refused("INLINE '1'");
    await refused("FILESYSTEM PREFIX 'in/x'");
    renameSync(workspace.path('in/x/a.csv'), workspace.path('in/b.csv'));
    await refused("FILESYSTEM PREFIX 'in'");
    expect(await rig.rows('SELECT n FROM t')).toEqual([[4]]);
    await rig.sql('TRUNCATE t');
    await count("FILESYSTEM PREFIX 'in'");
    await count("INLINE '1'");
    await refused("FILESYSTEM PREFIX 'in'");
    expect(await rig.rows('SELECT n FROM t')).toEqual([[3]]);
  });

  test('columns are added only to an empty table, and two rows for a group stop the pipeline', async () => {
    const rig = await open();
    await rig.sql('CREATE TABLE t (k INT, x FLOAT8); INSERT INTO t VALUES (1, 1), (1, 2)');
    await expect(rig.create(undefined, 'INTO {t} SELECT $k, avg($x) GROUP BY $k')).rejects.toThrow(
      'needs to add x__sum, x__count',
    );
    await rig.create(undefined, 'INTO {t} SELECT $k, sum($x) GROUP BY $k');
    await expect(rig.feed([{ k: 1, x: 1 }])).rejects.toThrow('several rows for one group');
  });
});

test('what cannot be merged, or would count a record twice, is refused', async () => {
  const rig = new Rig(await Workspace.open());
  const columns = 'k INT, x INT';
  for (const [select, message] of [
    ['$k, count(DISTINCT $x) GROUP BY 1', 'cannot be merged'],
    ['$k, median($x::INT) GROUP BY 1', 'only these can be merged'],
    ['$k, median($x::INT) GROUP BY ALL', 'only these can be merged'],
    ['$k, sum(count(*)) GROUP BY 1', 'only these can be merged'],
    ['$k, count(*)', 'aggregate needs GROUP BY'],
    ['$k, count(*) GROUP BY 1 HAVING count(*) > 1', 'cannot have HAVING'],
    ['$k, sum($x) + $y GROUP BY 1', 'must be in GROUP BY'],
    ['$k, sum($x) GROUP BY $k, $y', 'must be a value of the SELECT'],
    ['$k, first($x) GROUP BY 1', 'needs a time'],
    ['$k, avg($x) GROUP BY 1', 'not a whole number'],
    ['$k, sum($x::DOUBLE) GROUP BY 1', 'may not be a whole number'],
    ['$k, sum($x::DECIMAL(6,3)) GROUP BY 1', 'may not be a whole number'],
    ['$k, sum($x) GROUP BY 1 ON DUPLICATE KEY SKIP', 'no clause about keys'],
  ])
    await expect(rig.create(columns, `INTO t SELECT ${select}`), select).rejects.toThrow(message);
  const into = 'INTO t SELECT $k, sum($x) GROUP BY 1';
  await expect(rig.create(columns, into, 'ON FILE CHANGE APPEND')).rejects.toThrow('twice');

  await rig.load(columns, into, [{ k: 1, x: 1 }]);
  const replace = (from, to) => rig.sql(`CREATE OR REPLACE ${rig.definition.replace(from, to)}`);
  await expect(rig.sql(`ALTER PIPELINE p DROP FILE '${rig.folder}/00001.json'`)).rejects.toThrow(
    'count that file twice',
  );
  await expect(replace('sum', 'max')).rejects.toThrow('cannot be added, changed or removed');
  await expect(replace(rig.folder, 'in')).rejects.toThrow('another source');
  await replace('PIPELINE', 'CONTINUOUS PIPELINE');
});

test('time_bucket with a time zone reads an uncast field as an instant', async () => {
  const rig = new Rig(await Workspace.open());
  const records = ['2024-01-01T14:59:00Z', '2024-01-01T17:00:00+02:00', '2024-01-01 23:00:00'].map((ts) => ({ ts }));
  const into = "INTO t SELECT time_bucket(INTERVAL '1 day', $ts, 'Asia/Tokyo'), count(*) GROUP BY 1";
  await rig.load('day TIMESTAMPTZ, n INT', into, records);
  expect(await rig.rows("SELECT strftime(day, '%Y-%m-%d %H'), n FROM t ORDER BY day")).toEqual([
    ['2023-12-31 15', 1],
    ['2024-01-01 15', 2],
  ]);
});

test('PREVIEW shows the groups, and adds no column', async () => {
  const workspace = await Workspace.open();
  const rows = await workspace.sql(`CREATE TABLE t (k VARCHAR, mean DOUBLE);
    PREVIEW PIPELINE p SOURCE INLINE 'b,1\na,5\nb,2' EXTRACT FORMAT csv INTO t SELECT $1, avg($2) GROUP BY ALL`);
  expect(rows).toEqual([
    { k: 'b', mean: 1.5 },
    { k: 'a', mean: 5 },
  ]);
  expect(await workspace.column('DESCRIBE t')).toEqual(['k', 'mean']);
});

test('a file with its own types is rolled up, upserted and joined', async () => {
  const workspace = await Workspace.open();
  await workspace.run(`COPY (SELECT range % 2 AS k, range / 4 AS x, range AS i FROM range(10)) TO '${workspace.path('in/a.parquet')}';
    CREATE TABLE t (name VARCHAR, mean DECIMAL(6,2), total BIGINT); CREATE TABLE u (k INT PRIMARY KEY, i INT);
    CREATE TABLE d AS SELECT 1 AS id, 'odd' AS name;
    CREATE PIPELINE p SOURCE FILESYSTEM PREFIX 'in' EXTRACT FORMAT parquet
    INTO t SELECT d.name, avg($x), sum($i) LEFT JOIN d ON d.id = $k GROUP BY ALL
    INTO u SELECT $k AS k ON DUPLICATE KEY UPDATE i = coalesce(i, 0) + $i; START PIPELINE p`);
  expect((await workspace.sql('SELECT name, mean, total FROM t ORDER BY 1')).map(Object.values)).toEqual([
    ['odd', '1.25', 25],
    [null, '1.00', 20],
  ]);
  expect(await workspace.column('SELECT i FROM u ORDER BY k')).toEqual([20, 24]);
});

describe.each(fullClusters())('on %s', (_, open) => {
  test('a rollup can skip offsets, and cannot go back', async () => {
    const [kafka, workspace] = [await open(), await Workspace.open()];
    const topic = await kafka.createTopic(1);
    const produce = () => kafka.produce(topic, [{ value: '{}' }, { value: '{}' }]);
    await produce();
    const creation = `CREATE BATCH PIPELINE p SOURCE KAFKA BOOTSTRAP_SERVERS '${kafka.servers}' TOPIC '${topic}' EXTRACT FORMAT json
      INTO t SELECT count(*) GROUP BY ALL`;
    await workspace.run(`CREATE TABLE t (n INT); ${creation}; START PIPELINE p`);
    await expect(workspace.sql('ALTER PIPELINE p SET OFFSETS EARLIEST')).rejects.toThrow('cannot go back');
    await produce();
    await workspace.sql('ALTER PIPELINE p SET OFFSETS LATEST');
    await produce();
    await workspace.run('START PIPELINE p');
    expect(await workspace.column('FROM t')).toEqual([4]);

    await workspace.sql(`DROP PIPELINE p; ${creation}`);
    expect(await workspace.run('START PIPELINE p')).toBe(false);
    expect(workspace.logs.at(-1)).toContain('twice');
    await workspace.sql('ALTER PIPELINE p SET OFFSETS LATEST');
    await produce();
    await workspace.run('START PIPELINE p');
    expect(await workspace.column('FROM t')).toEqual([6]);
  });
});
