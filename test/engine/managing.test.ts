import { copyFileSync, rmSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { killedAt } from '../support/crash.ts';
import { Workspace } from '../support/workspace.ts';

const define = (name = 'p', verb = 'CREATE', select = '$1') =>
  `${verb} PIPELINE ${name} SOURCE FILESYSTEM PREFIX 'in' EXTRACT FORMAT csv INTO t SELECT ${select};`;
const TABLE = 'CREATE TABLE t (v INT);';

async function loaded(verb = 'CREATE') {
  const workspace = await Workspace.open();
  workspace.writeOld('in/a.csv', '1\nbad\n2\n');
  await workspace.sql(`${TABLE} ${define('p', verb)} START PIPELINE p ERROR LIMIT -1`);
  await expect.poll(() => workspace.column('FROM t')).toEqual([1, 2]);
  return workspace;
}

/** Runs a statement in a process that is killed at a step of it. */
function runKilled(workspace, step, statement) {
  return workspace.reopen(() => killedAt(step, 1, ['sql', '--data', 'data', '-e', statement], workspace.root));
}

describe('RENAME', () => {
  test('keeps the id, the position and the rejects, and a running pipeline goes on', async () => {
    const workspace = await loaded('CREATE CONTINUOUS');
    const ids = await workspace.column('SELECT id FROM sys.pipelines');
    await expect(workspace.sql(`${define('other')} ALTER PIPELINE p RENAME TO OTHER`)).rejects.toThrow(
      'other already exists',
    );
    await workspace.sql('DROP PIPELINE other; ALTER PIPELINE p RENAME TO "New one"');
    workspace.append('in/a.csv', '3\n');
    await expect.poll(() => workspace.column('FROM t')).toEqual([1, 2, 3]);
    expect(await workspace.sql('SELECT pipeline_name, pipeline_id, raw FROM sys.pipeline_errors')).toEqual([
      { pipeline_name: 'New one', pipeline_id: ids[0], raw: 'bad' },
    ]);
    expect(await workspace.column('EXPORT PIPELINE "new ONE"')).toEqual([define('"New one"', 'CREATE CONTINUOUS')]);
  });

  test('does not let a repeated script load everything again under the old name', async () => {
    const workspace = await loaded();
    const script = `${TABLE} ${define()} ALTER PIPELINE p RENAME TO q; START PIPELINE q`;
    await workspace.run(`${script}; ${script}`);
    await expect(workspace.sql(`${define()} START PIPELINE p`)).rejects.toThrow('It was renamed to q.');
    expect(await workspace.column('FROM t')).toEqual([1, 2]);
  });

  test('holds in a warehouse that is restored from before it', async () => {
    const workspace = await loaded();
    const [live, backup] = [workspace.path('data/warehouse.duckdb'), workspace.path('backup')];
    await workspace.reopen(() => copyFileSync(live, backup));
    await workspace.sql('ALTER PIPELINE p RENAME TO q');
    await workspace.reopen(() => copyFileSync(backup, live));
    workspace.writeOld('in/b.csv', '3\n');
    expect(await workspace.run('START PIPELINE q')).toBe(true);
    expect(await workspace.column('FROM t')).toEqual([1, 2, 3]);
  });
});

test('DROP FILE loads one file again, even a changed one, and its rows stay', async () => {
  const workspace = await loaded('CREATE CONTINUOUS');
  workspace.writeOld('in/b.csv', '3\n');
  await expect.poll(() => workspace.column('FROM t')).toEqual([1, 2, 3]);
  workspace.writeOld('in/a.csv', '4\n');
  await expect.poll(() => workspace.files()).toMatchObject({ 'a.csv': 'CHANGED' });
  const [name] = await workspace.column(
    "SELECT file_name FROM information_schema.pipelines_files WHERE file_state = 'Skipped'",
  );
  await workspace.sql(`ALTER PIPELINE p DROP FILE '${name}'`);
  await expect.poll(() => workspace.column('FROM t')).toEqual([1, 2, 3, 4]);
  expect(await workspace.errors()).toEqual([]);
  expect(await workspace.column('SELECT DISTINCT epoch FROM _penstock.horizons')).toEqual([2]);
  await expect(workspace.sql("ALTER PIPELINE p DROP FILE 'c.csv'")).rejects.toThrow('knows no file c.csv');
  expect(await workspace.status()).toMatchObject({ status: 'RUNNING' });
});

test.each(['intended', 'repositioned'])('a restart completes a change that was killed when %s', async (step) => {
  const workspace = await loaded();
  await runKilled(workspace, step, 'ALTER PIPELINE p RENAME TO q');
  await runKilled(workspace, step, "ALTER PIPELINE q DROP FILE 'in/a.csv'");
  await workspace.run('START PIPELINE q ERROR LIMIT -1');
  await workspace.reopen(() => rmSync(workspace.path('data/state'), { recursive: true }));
  await workspace.run(`${define('q')} START PIPELINE q`);
  expect(await workspace.column('FROM t')).toEqual([1, 2, 1, 2]);
});

test('a restart completes DROP DATABASE', async () => {
  const workspace = await Workspace.open();
  await workspace.sql(`CREATE DATABASE d; USE d; ${TABLE} ${define()}`);
  await runKilled(workspace, 'intended', 'DROP DATABASE d');
  expect([await workspace.column('SHOW DATABASES'), await workspace.sql('SHOW PIPELINES')]).toEqual([
    ['sys', 'warehouse'],
    [],
  ]);
});

test('TEST shows what is not yet loaded, and FOREGROUND loads it or fails', async () => {
  const workspace = await loaded('CREATE CONTINUOUS');
  const sql = (text) => workspace.sql(text, { sequential: false });
  await sql('STOP PIPELINE IF RUNNING p; STOP PIPELINE p IF RUNNING');
  workspace.writeOld('in/a.csv', '1\nbad\n2\n3\n4\n');
  expect(await workspace.column('TEST PIPELINE p')).toEqual([3, 4]);
  expect(await workspace.column('TEST PIPELINE p LIMIT 1')).toEqual([3]);
  expect(await sql('START PIPELINE IF NOT RUNNING p FOREGROUND; SELECT count(*) AS n FROM t')).toEqual([{ n: 4 }]);
  expect([await workspace.column('TEST PIPELINE p'), (await workspace.status()).status]).toEqual([[], 'STOPPED']);

  workspace.writeOld('in/b.csv', 'worse\n');
  await expect(sql('START PIPELINE p ERROR LIMIT 0 FOREGROUND; DROP TABLE t')).rejects.toThrow(/p failed.*"worse"/);
  await sql('START FAILED PIPELINES; START PIPELINE p FOREGROUND');
  expect(await workspace.status()).toMatchObject({ status: 'RUNNING', records_failed: 2 });
  await sql('CLEAR PIPELINE ERRORS');
  expect([await workspace.errors(), (await workspace.status()).records_failed]).toEqual([[], 2]);
});

test('START ALL and STOP ALL are about the current database', async () => {
  const workspace = await Workspace.open();
  const statuses = () => workspace.column('SELECT status FROM sys.pipelines');
  const two = `${TABLE} ${define('p', 'CREATE CONTINUOUS')} ${define('q', 'CREATE CONTINUOUS')}`;
  await workspace.sql(`${two} CREATE DATABASE d; USE d; ${two} START ALL PIPELINES`);
  expect(await statuses()).toEqual(['RUNNING', 'RUNNING', 'CREATED', 'CREATED']);
  await workspace.sql('START PIPELINE warehouse.p; STOP ALL PIPELINES');
  expect(await statuses()).toEqual(['STOPPED', 'STOPPED', 'RUNNING', 'CREATED']);
});

test('FILE_ERROR decides about a file that cannot be read', async () => {
  const workspace = await Workspace.open();
  workspace.writeOld('in/a.csv.gz', Buffer.from('1f8b0800000000000003ffffffffffff', 'hex'));
  workspace.writeOld('in/b.csv', '1\n');
  expect(await workspace.run(`${TABLE} ${define()} START PIPELINE p ERROR FILE_ERROR FAIL`)).toBe(false);
  expect(await workspace.run('START PIPELINE p ERROR LIMIT 0 FILE_ERROR TOLERATE')).toBe(true);
  expect(await workspace.column('FROM t')).toEqual([1]);
});

test('tuning has no effect, and what would change results is refused by name', async () => {
  const workspace = await Workspace.open();
  const inline = (head = '', source = '') =>
    `CREATE PIPELINE p ${head} SOURCE INLINE e'1\\n2' ${source} EXTRACT FORMAT csv INTO t SELECT $1;`;
  await workspace.run(`${TABLE} ${inline('CORES 2 PARTITIONS 4 BATCH_SIZE 100 RECORD_NUMBER_FORMAT [10, 40, 14]')} ${inline()}
    START PIPELINE p USING LOADERS "a", b ERROR FILE_ERROR SKIP_MISSING_FILE LIMIT 1 ON COMPLETION FLUSH_AND_WAIT`);
  expect(await workspace.column('FROM t')).toEqual([1, 2]);
  expect(await workspace.column("PREVIEW PIPELINE q SOURCE INLINE '7' EXTRACT FORMAT csv INTO t SELECT $1")).toEqual([
    7,
  ]);
  for (const [text, message] of [
    [inline().replace('CREATE', 'CREATE TRANSACTIONAL'), 'column 8: TRANSACTIONAL is not supported'],
    [inline('', "MONITOR SQS SQS_QUEUE_URL 'x'"), 'MONITOR SQS is not supported'],
    [inline('', "LOOKUP names CONNECTION_TYPE 'jdbc'"), 'LOOKUP is not supported'],
    ['CREATE OR REPLACE PIPELINE FUNCTION f(a INT) LANGUAGE GROOVY RETURNS INT AS $$a$$', 'PIPELINE FUNCTION is not'],
    ['DROP PIPELINE FUNCTION f', 'PIPELINE FUNCTION is not supported'],
    ['START PIPELINE p FOREGROUND LIMIT 1 BATCHES', 'LIMIT n BATCHES is not supported'],
    ['START PIPELINE p ERROR FILE_ERROR IGNORE', 'Expected FAIL or SKIP_MISSING_FILE or TOLERATE'],
    ['START PIPELINE p ERROR', 'Expected LIMIT'],
    ['START PIPELINE p USING LOADERS', 'Expected'],
    ["ALTER PIPELINE p SET CREDENTIALS '{}'", 'SET CREDENTIALS is not supported'],
    ['ALTER PIPELINE p DROP ORPHAN FILES', 'DROP ORPHAN FILES is not supported'],
    ['ALTER PIPELINE p', 'Expected RENAME TO or'],
    ['ALTER PIPELINE p RENAME TO', 'Expected a name'],
    ['DETACH PIPELINE p', 'DETACH PIPELINE is not supported'],
    ['CREATE OR REPLACE DATABASE d', 'Use DROP DATABASE'],
    ['BEGIN; CREATE DATABASE d', 'cannot be part of a transaction'],
  ])
    await expect(workspace.sql(text)).rejects.toThrow(message);
});
