import { describe, expect, test } from 'vitest';
import { fullClusters } from '../support/kafka.ts';
import { withPostgres } from '../support/postgres.ts';
import { Workspace } from '../support/workspace.ts';
import { onBothTargets, Rig } from './rig.ts';

const KEYED = 'k INT PRIMARY KEY, v VARCHAR';
const pairs = (...list) => list.map(([k, v]) => ({ k, v }));

onBothTargets((open) => {
  test('T2: of keys 1, 2, 1 the last in source order wins, at any batch size', async () => {
    const rig = await open();
    for (const size of [1, 2, 3]) {
      const records = pairs([1, 'a'], [2, 'b'], [1, 'c']);
      expect(await rig.load(KEYED, 'INTO {t} SELECT $k, $v ON DUPLICATE KEY REPLACE', records, size)).toMatchObject({
        loaded: 3,
        rows: [
          [1, 'c'],
          [2, 'b'],
        ],
      });
    }
  });

  test('a hot key takes thousands of updates, which may read fields and columns that the SELECT does not give', async () => {
    const rig = await open();
    const records = Array.from({ length: 6000 }, (_, index) => ({
      k: index % 1000 === 1 ? 2 : 1,
      n: index,
      step: index % 7,
    }));
    const into = `INTO {t} SELECT $k AS k, $n AS n
      ON DUPLICATE KEY UPDATE n = n + VALUES(n), hits = hits + 1, hash = (hash * 31 + $step::INT) % 1009`;
    const rowOf = (k) => {
      const own = records.filter((record) => record.k === k);
      return [
        k,
        own.reduce((sum, { n }) => sum + n, 0),
        own.length,
        own.slice(1).reduce((hash, { step }) => (hash * 31 + step) % 1009, 0),
      ];
    };
    const { rows } = await rig.load(
      'k INT PRIMARY KEY, n BIGINT, hits INT DEFAULT 1, hash INT DEFAULT 0',
      into,
      records,
      4000,
    );
    expect(rows).toEqual([rowOf(1), rowOf(2)]);
  });

  test('a delete needs only its key, REPLACE resets the other columns, and UPDATE keeps them', async () => {
    const rig = await open();
    const columns = "k INT PRIMARY KEY, n INT NOT NULL, note VARCHAR DEFAULT 'new'";
    for (const [action, note] of [
      ['REPLACE', 'new'],
      ['UPDATE n = VALUES(n)', 'old'],
    ]) {
      await rig.create(columns, `INTO {t} SELECT $k AS k, $n AS n ON DUPLICATE KEY ${action} DELETE WHEN $op = 'd'`);
      await rig.sql("INSERT INTO t VALUES (1, 0, 'old'), (2, 0, 'old'), (3, 0, 'old'), (4, 0, 'old')");
      const { errors } = await rig.feed([
        { k: 1, op: 'd' },
        { k: 2, n: 'x', op: 'd' },
        { k: 2, n: 2 },
        { k: 3, n: 3 },
        { k: 3 },
        { k: 4, n: 'x' },
      ]);
      expect(await rig.rows()).toEqual([
        [2, 2, 'new'],
        [3, 3, note],
        [4, 0, 'old'],
      ]);
      expect(errors.map(({ line, column }) => [line, column]).sort()).toEqual([
        [5, 'n'],
        [6, 'n'],
      ]);
    }
  });

  test('an older row does not undo a delete, even from another pipeline, until the table is made again', async () => {
    const rig = await open();
    const [columns, select] = ['k VARCHAR PRIMARY KEY, v TIMESTAMP', 'INTO {t} SELECT $k, $v VERSION BY v'];
    await rig.load(columns, `${select} DELETE WHEN $gone`, [{ k: 'a', v: '2024-01-02', gone: true }]);
    expect(
      await rig.load(undefined, select, pairs(['a', '2024-01-01'], ['a', '2024-01-02'], ['b', null])),
    ).toMatchObject({
      rows: [],
      filtered: 2,
      errors: [{ column: 'v', message: 'the version is missing' }],
    });
    expect((await rig.load(columns, select, pairs(['a', '2024-01-01']))).rows).toHaveLength(1);
  });

  test('stored values of many types come back exactly', async () => {
    const rig = await open();
    const names = ['d', 'f', 'ts', 'list', 'bytes', 'ok', 'text'];
    const record = {
      d: '12345678901234567890.123456789',
      f: 0.1 + 0.2,
      ts: '2024-02-29T01:02:03.456789+02:00',
      list: ['a"b', null, '{,}'],
      bytes: 'é\\x',
      ok: true,
      text: 'long enough to be on the heap ✓',
    };
    await rig.create(
      'k INT PRIMARY KEY, d DECIMAL(38,9), f FLOAT8, ts TIMESTAMPTZ, list VARCHAR[], bytes BYTEA, ok BOOLEAN, text VARCHAR',
      `INTO {t} SELECT $k, ${names.map((name) => `$${name}`)} ON DUPLICATE KEY UPDATE ${names.map((name) => `${name} = coalesce(VALUES(${name}), ${name})`)}`,
    );
    await rig.feed([{ k: 1, ...record }, { k: 2, ...record }, { k: 2 }], 2);
    const [first, second] = await rig.rows();
    expect(first).not.toContain(null);
    expect(second).toEqual([2, ...first.slice(1)]);
  });

  test('a record is skipped only if no block loads it', async () => {
    const rig = await open();
    await rig.sql('CREATE TABLE tlog (v VARCHAR)');
    const into = "INTO {t} SELECT $k, $v ON DUPLICATE KEY SKIP INTO {t}log SELECT $v WHERE $v = 'b'";
    expect(await rig.load(KEYED, into, pairs([1, 'a'], [1, 'b'], [1, 'c']))).toMatchObject({
      loaded: 2,
      filtered: 1,
      rows: [[1, 'a']],
    });
  });

  test('keys stay single when their index is dropped under a load of new ones', async () => {
    const rig = await open();
    const follow = async (name, lines, rows) => {
      rig.workspace.writeOld(`in/${name}.csv`, lines);
      await expect.poll(() => rig.rows(), { timeout: 20_000 }).toEqual(rows);
    };
    await rig.sql('CREATE TABLE t (k INT, n INT); CREATE UNIQUE INDEX by_k ON t (k)');
    rig.workspace.write('in/.keep', '');
    await rig.workspace.sql(`CREATE CONTINUOUS PIPELINE p SOURCE FILESYSTEM PREFIX 'in' FILTER '*.csv' EXTRACT FORMAT csv
      INTO ${rig.t} SELECT $1, $2 ON DUPLICATE KEY REPLACE; START PIPELINE p`);
    await follow('a', '1,1\n', [[1, 1]]);
    await rig.sql('DROP INDEX by_k');
    await follow('b', '1,2\n', [[1, 2]]);
  });

  test("SingleStore's ON DUPLICATE KEY UPDATE and REPLACE", async () => {
    const rig = await open();
    rig.workspace.writeOld('in/a.csv', '1\t2\n1\t3\n');
    for (const [before, after, n] of [
      ['', 'ON DUPLICATE KEY UPDATE n = n + VALUES(n) * @n', 15],
      ['REPLACE', '', 4],
    ]) {
      await rig.sql('DROP TABLE IF EXISTS t; CREATE TABLE t (k INT PRIMARY KEY, n INT)');
      await rig.workspace.run(`DROP PIPELINE IF EXISTS p;
        CREATE PIPELINE p AS LOAD DATA FS 'in/*.csv' ${before} INTO TABLE ${rig.t} (k, @n) SET n = @n + 1 ${after}; START PIPELINE p FOREGROUND`);
      expect(await rig.rows()).toEqual([[1, n]]);
    }
  });
});

describe.each(fullClusters())('on %s', (_, open) => {
  test('a tombstone deletes its key, passes the tests on fields, and reaches no other block', async () => {
    const [kafka, workspace] = [await open(), await Workspace.open()];
    const topic = await kafka.createTopic(1);
    await workspace.sql(`CREATE TABLE t (k INT PRIMARY KEY, v INT NOT NULL); CREATE TABLE log (k VARCHAR);
      CREATE BATCH PIPELINE p SOURCE KAFKA BOOTSTRAP_SERVERS '${kafka.servers}' TOPIC '${topic}' EXTRACT FORMAT json
      INTO t SELECT METADATA('key') AS k, $v AS v WHERE $v IS NOT NULL AND METADATA('key') <> 'other' DELETE ON TOMBSTONE
      INTO log SELECT METADATA('key')`);
    const feed = async (...messages) => {
      await kafka.produce(
        topic,
        messages.map(([key, v]) => ({ key, value: v === null ? null : JSON.stringify({ v }) })),
      );
      await workspace.run('START PIPELINE p ERROR LIMIT -1');
      return (await workspace.sql('FROM t ORDER BY k')).map(Object.values);
    };
    expect(await feed(['1', 1], ['2', 2], ['3', 3], ['1', null], ['2', null], ['2', 5])).toEqual([
      [2, 5],
      [3, 3],
    ]);
    expect(await feed(['3', null], ['other', null], ['x', null])).toEqual([[2, 5]]);
    expect(await workspace.column('FROM log')).toEqual(['1', '2', '3', '2']);
    expect(await workspace.status()).toMatchObject({ records_loaded: 7, records_filtered: 1, records_failed: 1 });
  });
});

test('a delete that a foreign key forbids is rejected, though a later record brings its key back', async () => {
  const rig = new Rig(await Workspace.open());
  await rig.create(KEYED, 'INTO t SELECT $k, $v DELETE WHEN $gone');
  await rig.feed(pairs([1, 'a'], [1, 'b']));
  await rig.sql('CREATE TABLE child (k INT REFERENCES t (k)); INSERT INTO child VALUES (1)');
  expect((await rig.feed([{ k: 1, gone: true }, ...pairs([1, 'c'])])).rejected).toEqual([0]);
  expect(await rig.rows()).toEqual([[1, 'c']]);
});

test('what cannot be done by a key is refused at CREATE, and PREVIEW shows deletes', async () => {
  const rig = new Rig(await Workspace.open());
  const select = 'INTO t SELECT $k, $v';
  for (const [columns, into, message] of [
    ['k INT, v INT', `${select} ON DUPLICATE KEY SKIP`, 'needs a PRIMARY KEY'],
    ['k INT UNIQUE, v INT UNIQUE', `${select} DELETE WHEN $x`, 'could be (k) or (v)'],
    ['k INT UNIQUE, v INT', 'INTO t SELECT $v AS v ON DUPLICATE KEY SKIP', 'must give a key of public.t: (k)'],
    [KEYED, `${select} ON DUPLICATE KEY UPDATE k = k + 1`, 'part of the key'],
    [KEYED, `${select} ON DUPLICATE KEY UPDATE w = 1`, 'has no column w'],
    [KEYED, `${select} ON DUPLICATE KEY MERGE`, 'Expected SKIP or REPLACE or UPDATE'],
    [KEYED, `${select} ON DUPLICATE KEY SKIP VERSION BY v`, 'SKIP keeps the stored row'],
    [KEYED, `${select} DELETE ON TOMBSTONE`, 'Only messages can be tombstones'],
    [KEYED, `${select} DELETE WHEN random() < 0.5`, 'DELETE WHEN must give one answer'],
    [KEYED, `${select} VERSION BY v ${select} ON DUPLICATE KEY REPLACE`, 'the same VERSION BY'],
    [KEYED, `${select} VERSION BY v ${select}`, 'must all be keyed'],
  ])
    await expect(rig.create(columns, into), into).rejects.toThrow(message);
  await rig.workspace.sql("CREATE CONNECTION lake TYPE = 'delta' URL = 'lake'; CREATE TABLE lake.t (k INT, v INT)");
  await expect(rig.create(KEYED, 'INTO lake.t SELECT $k, $v ON DUPLICATE KEY SKIP')).rejects.toThrow(
    'can only be appended to',
  );

  expect(
    await rig.workspace.sql(
      `PREVIEW PIPELINE q SOURCE INLINE '1,a\n1,' EXTRACT FORMAT csv INTO t SELECT $1, $2 DELETE WHEN v IS NULL`,
    ),
  ).toEqual([
    { k: 1, v: 'a', is_delete: false },
    { k: 1, v: null, is_delete: true },
  ]);
});

withPostgres('what only PostgreSQL has', (pg) => {
  test('new keys are copied in, and a batch with a known one is then merged', async () => {
    const rig = await pg.open();
    await rig.database.sql('CREATE TABLE t (k INT PRIMARY KEY, n INT)');
    await rig.follow('INTO pg.t SELECT $1, $2 ON DUPLICATE KEY UPDATE n = n + VALUES(n)');
    for (const [lines, values] of [
      ['1,1\n', [1]],
      ['2,2\n', [1, 2]],
      ['3,3\n1,4\n', [5, 2, 3]],
    ]) {
      rig.add(lines);
      await expect.poll(() => rig.database.column('SELECT n FROM t ORDER BY k')).toEqual(values);
    }
    expect(await rig.workspace.status()).toMatchObject({ records_failed: 0 });
  });

  test.each([
    ['a delete', 'SELECT 1', '1,\n2,2\n', [2]],
    ['a key that a child table has', 'CREATE TABLE u () INHERITS (t); INSERT INTO u VALUES (2, 0)', '2,2\n', [1, 2]],
  ])('%s is not copied in after new keys', async (_, setUp, lines, values) => {
    const rig = await pg.open();
    const stored = () => rig.database.column('SELECT n FROM t ORDER BY k');
    await rig.database.sql(`CREATE TABLE t (k INT PRIMARY KEY, n INT); ${setUp}`);
    await rig.follow('INTO pg.t SELECT $1 AS k, $2 AS n DELETE WHEN n IS NULL');
    rig.add('1,1\n');
    await expect.poll(stored).toContain(1);
    rig.add(lines);
    await expect.poll(stored).toEqual(values);
  });

  test('a value that the server refuses is rejected, though a later record replaces it', async () => {
    const { workspace, database } = await pg.open();
    const rig = new Rig(workspace, database);
    await rig.create('k INT PRIMARY KEY, v TEXT', 'INTO {t} SELECT $k, $v ON DUPLICATE KEY REPLACE');
    expect((await rig.feed(pairs([1, 'x\0'], [1, 'a']))).rejected).toEqual([0]);
    expect(await rig.rows()).toEqual([[1, 'a']]);
  });

  test('triggers, NUL, NULLS NOT DISTINCT and keys that it rounds do not depend on batches', async () => {
    const { workspace, database } = await pg.open();
    const rig = new Rig(workspace, database);
    const replace = 'INTO {t} SELECT $k, $v ON DUPLICATE KEY REPLACE';
    const records = pairs([null, 'a'], [1, 'b'], [1, 'x\0'], [1, 'bad'], [null, 'c'], [1, 'd']);
    await rig.create('k INT UNIQUE NULLS NOT DISTINCT, v TEXT', replace);
    await rig.sql(`CREATE FUNCTION refuse() RETURNS trigger AS $$ BEGIN RAISE 'not that'; END $$ LANGUAGE plpgsql;
      CREATE TRIGGER refuse BEFORE INSERT OR UPDATE ON t FOR EACH ROW WHEN (NEW.v = 'bad') EXECUTE FUNCTION refuse()`);
    expect(await rig.feed(records)).toMatchObject({ loaded: 4, rejected: [2, 3] });
    expect(await rig.rows()).toEqual([
      [1, 'd'],
      [null, 'c'],
    ]);

    await rig.create('k TIME(0), v NUMERIC', 'INTO {t} SELECT $k, sum($v) GROUP BY 1');
    await rig.feed(pairs(['10:00:00.1', '9.5'], ['10:00:00.2', '0.25'], ['10:00:00.1', 1]));
    expect(await rig.rows('SELECT k, v::float8 FROM t')).toEqual([['10:00:00', 10.75]]);
  });
});
