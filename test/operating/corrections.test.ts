import { renameSync, rmSync } from 'node:fs';
import { gzipSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { penstock } from '../support/command.ts';
import { killedAt } from '../support/crash.ts';
import { Folder } from '../support/folder.ts';
import { withPostgres } from '../support/postgres.ts';
import { withS3 } from '../support/s3.ts';
import { Workspace } from '../support/workspace.ts';

const NAMED = `SELECT $1 AS n, METADATA('relative_filename') AS file`;
const LOAD = 'START PIPELINE p ERROR LIMIT -1 FILE_ERROR TOLERATE FOREGROUND';
const pipeline = (into, change = 'REPLACE', mode = '') =>
  `CREATE OR REPLACE ${mode} PIPELINE p SOURCE FILESYSTEM PREFIX 'in' SETTLE_SECONDS 0.3 ON FILE CHANGE ${change} EXTRACT FORMAT csv ${into}`;
const KEPT = ['public.t', '_penstock.horizons'];
const BACK_UP = KEPT.map((table, n) => `CREATE TABLE backup${n} AS SELECT * FROM ${table}`).join(';');
const RESTORE = KEPT.map((table, n) => `DELETE FROM ${table}; INSERT INTO ${table} SELECT * FROM backup${n}`).join(';');
const lines = (...values) => values.map((value) => `${value}\n`).join('');
const range = (from, count) => Array.from({ length: count }, (_, n) => `${from + n}\n`).join('');

/** `connect` gives the statement that reaches the target, its tables' prefix, and a query if it is not the warehouse. */
function cases(connect) {
  async function open(columns = 'n INT PRIMARY KEY, file TEXT') {
    const { setup, at, column } = await connect();
    const w = await Workspace.open();
    await w.sql(`${setup} CREATE TABLE ${at}t (${columns}); ${pipeline(`INTO ${at}t ${NAMED}`)}`);
    const query = column ?? ((text) => w.column(text));
    const rows = (table = 't') => query(`SELECT n FROM ${table} ORDER BY n`);
    const load = async (content, name = 'a') => {
      if (content !== undefined) w.writeOld(`in/${name}`, content);
      await w.sql(LOAD);
      return rows();
    };
    const balanced = async () =>
      expect((await w.sql('AUDIT PIPELINE p')).filter(({ result }) => result !== 'OK')).toEqual([]);
    return { w, at, query, rows, load, balanced };
  }

  test('F2: a rewritten file is reported, and appended or replaced only where that is declared', async () => {
    const { w, at, load, balanced } = await open();
    await w.sql(pipeline(`INTO ${at}t ${NAMED}`, 'HOLD'));
    await load(lines(1, 2));
    expect(await load(lines(3, 4))).toEqual([1, 2]);
    expect(await w.files()).toEqual({ a: 'CHANGED' });
    expect(JSON.stringify(await w.sql('EXPLAIN PIPELINE p'))).toMatch(/or REPLACE.*ALTER PIPELINE p RETRACT FILE/);
    await w.sql(pipeline(`INTO ${at}t ${NAMED}`, 'APPEND'));
    expect(await load()).toEqual([1, 2, 3, 4]);
    await w.sql(pipeline(`INTO ${at}t ${NAMED}`));
    expect(await load(lines(5, 6))).toEqual([5, 6]);
    await balanced();
  });

  test('each version takes the place of the last, unless it is corrupt', async () => {
    const { w, load, balanced } = await open();
    await load(lines(9), 'b');
    await load(lines(1, 'x', 2, 3));
    expect(await load(lines(2, 4, 'y'))).toEqual([2, 4, 9]);
    expect((await w.errors()).map(({ line }) => Number(line))).toEqual([3]);
    await balanced();
    for (const corrupt of [lines('junk', 'junk'), lines(5, 9)]) {
      expect(await load(corrupt)).toEqual([2, 4, 9]);
      expect(w.logs.join()).toContain('its old rows stay');
      await balanced();
    }
    w.writeOld('in/a', lines(5, 'z'));
    await expect(w.sql('START PIPELINE p FOREGROUND')).rejects.toThrow('record 2');
    expect(await load('')).toEqual([9]);
    expect(await load(lines(1, 'x', 2, 3))).toEqual([1, 2, 3, 9]);
    expect(await load('7')).toEqual([7, 9]);
    expect(await load('78\n')).toEqual([9, 78]);
    expect(await w.errors()).toEqual([]);
    await load(gzipSync(lines(20)), 'c.gz');
    expect(await load(gzipSync(lines(21, 22)).subarray(0, -4), 'c.gz')).toEqual([9, 20, 78]);
    expect(await load(gzipSync(lines(21, 22)), 'c.gz')).toEqual([9, 21, 22, 78]);
    await balanced();
  });

  test('a renamed file replaces its own rows in every table, and no other file does', async () => {
    const { w, at, rows, load } = await open();
    await w.sql(`CREATE TABLE ${at}u (n INT, path TEXT);
      ${pipeline(`INTO ${at}t ${NAMED} INTO ${at}u SELECT $1 AS n, METADATA('filename') AS path WHERE n > 1`)}`);
    await load(lines(1, 2));
    renameSync(w.path('in/a'), w.path('in/b'));
    expect(await load(lines(1, 2, 3), 'b')).toEqual([1, 2, 3]);
    expect(await load(lines(8))).toEqual([1, 2, 3]);
    expect(w.logs.join()).toContain('are of the file that is now');
    await load(lines(4), 'b');
    expect([await load(), await rows('u')]).toEqual([
      [4, 8],
      [4, 8],
    ]);
  });

  test('rows that were replayed go with their version, and with a retraction', async () => {
    const { w, at, rows, load, balanced } = await open();
    await load(lines(1, 'x'));
    await w.sql(`${pipeline(`INTO ${at}t ${NAMED.replace('$1', "replace($1, 'x', '7')")}`)}; REPLAY PIPELINE p ERRORS`);
    expect(await rows()).toEqual([1, 7]);
    expect(await load(lines(2, '3y'))).toEqual([2]);
    await balanced();
    await w.sql(`${pipeline(`INTO ${at}t ${NAMED.replace('$1', "rtrim($1, 'y')")}`)}; REPLAY PIPELINE p ERRORS`);
    expect(await rows()).toEqual([2, 3]);
    await w.sql("ALTER PIPELINE p RETRACT FILE 'in/a'");
    expect(await rows()).toEqual([]);
    await balanced();
  });

  test('a restored target loses its old rows again, though the file was renamed and emptied since', async () => {
    const { w, query, load } = await open();
    await load(lines(1, 2));
    await query(`${BACK_UP}; SELECT 1`);
    renameSync(w.path('in/a'), w.path('in/b'));
    await load(lines(3), 'b');
    await load('', 'b');
    await query(`${RESTORE}; SELECT 1`);
    expect(await load()).toEqual([]);
  });

  test('readers see the old rows and then all the new, of a file of many batches', async () => {
    const { w, at, query, load } = await open('n INT, file TEXT');
    await load(lines(1, 2, 3));
    await w.sql(`${pipeline(`INTO ${at}t ${NAMED}`, 'REPLACE', 'CONTINUOUS')}; START PIPELINE p`);
    const seen = new Set();
    const look = async () => seen.add((await query('SELECT count(*)::INT FROM t'))[0]);
    await look();
    w.write('in/a', range(10, 5));
    await look();
    w.append('in/a', range(15, 399_995));
    await expect.poll(async () => (await look()).has(400_000), { interval: 5, timeout: 30_000 }).toBe(true);
    expect([...seen]).toEqual([3, 400_000]);
  });

  test('a retracted file stays out until it changes or is dropped', async () => {
    const { w, at, query, rows, load, balanced } = await open();
    const retract = `ALTER PIPELINE p RETRACT FILE 'in/a'`;
    await w.sql(pipeline(`INTO ${at}t ${NAMED}`, 'HOLD'));
    await load(lines(9), 'b');
    await load(lines(1, 'x', 2));
    await w.sql(`${retract}; ${retract}`);
    expect([await rows(), await w.errors()]).toEqual([[9], []]);
    const events = "SELECT source_name FROM sys.pipeline_events WHERE event_type = 'RETRACT FILE'";
    expect(await w.column(events)).toEqual([w.path('in/a')]);
    expect(await load(lines(1, 'x', 2))).toEqual([9]);
    expect(await w.files()).toEqual({ a: 'RETRACTED', b: 'LOADED' });
    await balanced();
    expect(await load(lines(1, 'x', 2, 3))).toEqual([1, 2, 3, 9]);
    await balanced();
    await w.sql(`${retract}; ALTER PIPELINE p DROP FILE 'in/a'`);
    expect(await load()).toEqual([1, 2, 3, 9]);
    await expect(w.sql(`ALTER PIPELINE p RETRACT FILE 'nope'`)).rejects.toThrow('knows no such file');
    await query('UPDATE t SET file = NULL; SELECT 1');
    await expect(w.sql(retract)).rejects.toThrow('no row has its name in column file');
  });

  test('it holds through SIGKILL, lost checkpoints and a restored target', async () => {
    const { setup, at, column } = await connect();
    const folder = new Folder();
    const script = `${setup} CREATE TABLE ${at}t (n INT, file TEXT); ${pipeline(`INTO ${at}t ${NAMED}`)};`;
    const run = (name, text) => ['run', folder.write(name, script + text)];
    const [load, retract] = [run('load.sql', LOAD), run('retract.sql', `ALTER PIPELINE p RETRACT FILE 'in/a'`)];
    const finish = async () => expect(await penstock(load, { cwd: folder.root })).toMatchObject({ code: 0 });
    const loseCheckpoints = () => rmSync(folder.path('.penstock/state'), { recursive: true });
    const warehouse = async (text) => {
      const instance = await (await import('@duckdb/node-api')).DuckDBInstance.create(
        folder.path('.penstock/warehouse.duckdb'),
      );
      const connection = await instance.connect();
      const found = (await connection.runAndReadAll(text)).getRows().flat();
      connection.closeSync();
      instance.closeSync();
      return found;
    };
    const query = column ?? warehouse;
    const rows = () => query('SELECT n FROM public.t ORDER BY n');

    folder.writeOld('in/a', lines(1, 2, 3));
    await finish();
    await query(BACK_UP);
    folder.writeOld('in/a', lines(4, 5));
    await killedAt('gathered', 1, load, folder.root);
    expect(await rows()).toEqual([1, 2, 3]);
    await killedAt('committed', 1, load, folder.root);
    expect(await rows()).toEqual([4, 5]);
    loseCheckpoints();
    folder.writeOld('in/a', lines(6));
    await finish();
    expect(await rows()).toEqual([6]);
    await query(RESTORE);
    await finish();
    expect(await rows()).toEqual([6]);
    await killedAt('committed', 1, retract, folder.root);
    loseCheckpoints();
    await finish();
    expect(await rows()).toEqual([]);
  });
}

describe('in the warehouse', () => cases(() => ({ setup: '', at: '' })));

withPostgres('in PostgreSQL', (postgres) =>
  cases(async () => {
    const database = await postgres.database();
    const setup = `CREATE CONNECTION pg TYPE = 'postgres' URL = '${database.url}';`;
    return { setup, at: 'pg.', column: (text) => database.column(text) };
  }),
);

withS3('from S3', (s3) => {
  test('an object is replaced, emptied and retracted', async () => {
    const rig = await s3.open();
    const load = async (body) => {
      await rig.put('a', body);
      await rig.workspace.sql(`CREATE TABLE t (n INT, file TEXT);
        CREATE PIPELINE p SOURCE ${rig.server.source(rig.bucket)} ON FILE CHANGE REPLACE EXTRACT FORMAT csv INTO t ${NAMED}; ${LOAD}`);
      return rig.values();
    };
    await load(lines(1, 2, 3));
    expect([await load(lines(4, 5)), await load(''), await load(lines(6))]).toEqual([[4, 5], [], [6]]);
    await rig.workspace.sql(`ALTER PIPELINE p RETRACT FILE 's3://${rig.bucket}/a'`);
    expect(await load(lines(6))).toEqual([]);
  });
});

test('a pipeline whose rows cannot be taken out is refused', async () => {
  const w = await Workspace.open();
  await w.sql(`CREATE TABLE t (n INT, file TEXT PRIMARY KEY);
    CREATE CONNECTION lake TYPE = 'delta' URL = 'lake'; CREATE TABLE lake.t (n INT, file TEXT)`);
  for (const [into, cause] of [
    [`INTO t SELECT $1, upper(METADATA('filename'))`, "no column of public.t holds the file's name"],
    [`INTO t SELECT count(*) AS n, METADATA('filename') AS file GROUP BY file`, 'rollup'],
    [`INTO t ${NAMED} ON DUPLICATE KEY SKIP`, 'keyed load'],
    [`INTO lake.t ${NAMED}`, 'rows can only be added'],
  ])
    await expect(w.sql(pipeline(into))).rejects.toThrow(cause);
});
