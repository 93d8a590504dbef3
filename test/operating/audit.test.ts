import { once } from 'node:events';
import { renameSync, rmSync } from 'node:fs';
import { createServer } from 'node:net';
import { expect, onTestFinished, test } from 'vitest';
import { numbered } from '../support/kafka.ts';
import { FakeKafka } from '../support/kafka-fake.ts';
import { withPostgres } from '../support/postgres.ts';
import { Rig } from './audit-rig.ts';

const SOURCE = `SOURCE FILESYSTEM PREFIX 'in' EXTRACT FORMAT json`;
const NAMED = `SELECT $n, METADATA('relative_filename') AS file WHERE n <> 0`;
const LOAD = 'START PIPELINE p ERROR LIMIT -1 FOREGROUND';
const lines = (...values) => values.map((n) => `${JSON.stringify({ n })}\n`).join('');
const failing = ({ checks }) => checks.filter((row) => row[3] !== 'OK').map((row) => row.slice(1));

test('files are accounted for, and their rows recounted by name', async () => {
  const rig = await Rig.open();
  rig.writeOld('in/a', lines(1, 0, 'x', 2));
  rig.writeOld('in/b', lines(3));
  rig.writeOld('in/c', lines(4));
  await rig.sql(`CREATE TABLE t (n INT, file TEXT); INSERT INTO t VALUES (9, 'other');
    CREATE PIPELINE p ${SOURCE} INTO t ${NAMED}; ${LOAD}`);
  rig.writeOld('in/a', lines(1, 0, 'x', 2));
  rig.append('in/b', lines(5, 6));
  rig.writeOld('in/c', lines(70));
  rig.writeOld('in/d', lines(8));
  const ledger = 'FROM sys.pipeline_files; FROM _penstock.horizons; FROM _penstock.pipelines';
  const before = await rig.attempt(ledger);
  expect(await rig.audit()).toEqual({
    accounts: [
      ['warehouse', 'a', 'LOADED', 2, 1, 1, 34, 0, 0, 'bytes', null],
      ['warehouse', 'b', 'PENDING', 1, 0, 0, 8, 0, 16, 'bytes', null],
      ['warehouse', 'c', 'CHANGED', 1, 0, 0, 8, 9, 0, 'bytes', expect.stringContaining('is held')],
      ['warehouse', 'd', 'PENDING', 0, 0, 0, 0, 0, 8, 'bytes', null],
    ],
    checks: [
      ['warehouse', 'rejected records', null, 'OK', 1, 1, null],
      ['warehouse', 'rows in public.t', null, 'OK', 4, 4, 'by file'],
    ],
  });
  expect(await rig.attempt(ledger)).toEqual(before);

  await rig.sql(`UPDATE t SET file = 'b' WHERE n = 1`);
  const moved = await rig.audit();
  expect(failing(moved)).toEqual([
    ['rows in public.t', 'a', 'MISMATCH', 2, 1, '1 row missing'],
    ['rows in public.t', 'b', 'MISMATCH', 1, 2, '1 row more than it loaded'],
  ]);
  expect(moved.error).toContain(
    'failed at the rows in public.t from a: 1 row missing; at the rows in public.t from b: 1 row more',
  );

  await rig.sql(
    `UPDATE t SET file = 'a' WHERE n = 1; ALTER PIPELINE p DROP FILE 'in/c'; ${LOAD}; CLEAR PIPELINE ERRORS`,
  );
  const excused = await rig.audit();
  expect(excused.error).toBeUndefined();
  expect(failing(excused)).toEqual([
    ['rejected records', 'a', 'NOT CHECKED', 1, 0, '1 record no longer kept, as after CLEAR PIPELINE ERRORS'],
    ['rows in public.t', 'c', 'NOT CHECKED', 1, 2, "1 row more than it loaded, but DROP FILE leaves a file's rows"],
  ]);
});

test('a file that is renamed as it grows, or deleted, is no mismatch', async () => {
  const rig = await Rig.open();
  rig.writeOld('in/log', lines(1));
  rig.writeOld('in/gone', lines(2));
  await rig.sql(
    `CREATE DATABASE d; CREATE TABLE d.t (n INT, file TEXT); CREATE PIPELINE p ${SOURCE} INTO d.t ${NAMED}; ${LOAD}`,
  );
  renameSync(rig.path('in/log'), rig.path('in/log.1'));
  rmSync(rig.path('in/gone'));
  rig.append('in/log.1', lines(3));
  rig.writeOld('in/log', lines(4));
  await rig.sql(LOAD);
  const { accounts, checks } = await rig.audit();
  expect(accounts.map((row) => row.slice(1, 4).join())).toEqual(['gone,LOADED,1', 'log,LOADED,1', 'log.1,LOADED,2']);
  expect(checks[1].slice(3)).toEqual(['OK', 4, 4, 'in total, since a file was renamed while it loaded']);
});

test('a table is counted in total, or the reason is given', async () => {
  const rig = await Rig.open();
  rig.writeOld('in/a', lines(1, 1, 2));
  await rig.sql(`CREATE TABLE t (n INT); CREATE TABLE k (n INT PRIMARY KEY); CREATE TABLE w (n INT); CREATE TABLE e (n INT);
    CREATE PIPELINE p ${SOURCE} INTO t SELECT $n INTO w SELECT $n WHERE n = 2 INTO e SELECT EXPLODE_OUTER([1, 2]) AS n
    INTO k SELECT $n ON DUPLICATE KEY REPLACE; ${LOAD}`);
  const verdicts = async () => (await rig.audit()).checks.slice(1).map((row) => `${row[3]}: ${row[6]}`);
  expect(await verdicts()).toEqual([
    'OK: in total, since no column says where a row is from',
    expect.stringMatching(/^NOT CHECKED: its WHERE/),
    'NOT CHECKED: a record may give several rows',
    expect.stringMatching(/^NOT CHECKED: a keyed load/),
  ]);
  await rig.sql('INSERT INTO t VALUES (7)');
  expect((await verdicts())[0]).toMatch(/^NOT CHECKED: 1 row more than it loaded, .* another writer's$/);
  await rig.sql('DELETE FROM t WHERE n = 1');
  expect((await verdicts())[0]).toBe('MISMATCH: 1 row missing');
});

test('offsets are accounted for through skips and rewinds, and repeats are found', async () => {
  const [rig, kafka] = [await Rig.open(), await FakeKafka.open()];
  kafka.createTopic(2, 'k', { 'retention.ms': '-1', 'retention.bytes': '-1' });
  for (const partition of [0, 1]) kafka.produce('k', numbered(0, 5), { partition });
  await rig.sql(`CREATE TABLE t (n INT, part INT, pos BIGINT);
    CREATE PIPELINE p SOURCE KAFKA BOOTSTRAP_SERVERS '${kafka.servers}' TOPIC 'k' START_OFFSETS '{"0": 2}' EXTRACT FORMAT json
    INTO t SELECT $n, METADATA('partition') AS part, METADATA('offset') AS pos WHERE n <> 4`);
  const accounts = async () => (await rig.audit()).accounts.map((row) => row.slice(1, 9).join(' '));
  expect(await accounts()).toEqual(['k/0 PENDING 0 0 0 0 2 3', 'k/1 PENDING 0 0 0 0 0 5']);
  await rig.sql(`${LOAD}; ALTER PIPELINE p SET OFFSETS '{"0": 3}'; ${LOAD}`);
  kafka.produce('k', numbered(5, 7), { partition: 1 });
  expect(await accounts()).toEqual(['k/0 LOADED 3 2 0 5 2 0', 'k/1 PENDING 4 1 0 5 0 2']);
  expect((await rig.audit()).checks[1].slice(3)).toEqual(['OK', 7, 7, 'by part']);
  await rig.sql('UPDATE t SET pos = 0 WHERE part = 1 AND pos = 1');
  kafka.stop(0);
  expect(failing(await rig.audit())).toEqual([
    ['pending input', null, 'NOT CHECKED', null, null, expect.stringContaining('cannot be reached')],
    ['rows in public.t', 'k/1', 'MISMATCH', 4, 4, '1 offset repeated, and as many missing'],
  ]);
});

withPostgres('an audit of PostgreSQL and the warehouse', (pg) => {
  test('holds while the pipeline runs, fences nobody, and tells the targets apart', async () => {
    const [rig, database] = [await Rig.open(), await pg.database()];
    rig.writeOld('in/a', lines(1, 0, 'x'));
    await rig.sql(`CREATE CONNECTION pg TYPE = 'postgres' URL = '${database.url}';
      CREATE TABLE t (n INT, file TEXT); CREATE TABLE pg.t (n INT, file TEXT);
      CREATE CONTINUOUS PIPELINE p ${SOURCE} INTO t ${NAMED} INTO pg.t ${NAMED}; START PIPELINE p`);
    let written = 1;
    const writer = setInterval(() => rig.append('in/a', lines(++written, 'x')), 2);
    try {
      for (let round = 0; round < 8; round++) expect(failing(await rig.audit())).toEqual([]);
    } finally {
      clearInterval(writer);
    }
    const counts = async () => (await rig.audit()).accounts.map((row) => [row[0], ...row.slice(3, 6), row[8]]);
    await expect.poll(counts).toEqual(['warehouse', 'pg'].map((target) => [target, written, 1, written, 0]));
    expect(await rig.sql(`FROM sys.pipeline_metrics WHERE name = 'retries'`)).toEqual([]);

    await database.sql('DELETE FROM t WHERE n = 1');
    const { checks, error } = await rig.audit();
    expect(checks.map((row) => [row[0], ...row.slice(3, 6)])).toEqual([
      ['warehouse', 'OK', written, written],
      ['warehouse', 'OK', written, written],
      ['pg', 'OK', written, written],
      ['pg', 'MISMATCH', written, written - 1],
    ]);
    expect(error).toContain('rows in pg.public.t from a: 1 row missing');

    const down = createServer((socket) => socket.destroy());
    await once(down.listen(0, '127.0.0.1'), 'listening');
    onTestFinished(() => void down.close());
    await rig.sql(`STOP PIPELINE p;
      CREATE OR REPLACE CONNECTION pg TYPE = 'postgres' URL = '${pg.server.url(database.name, down.address().port)}'`);
    expect(failing(await rig.audit())).toEqual([
      ['all', null, 'NOT CHECKED', null, null, expect.stringContaining('pg')],
    ]);
    expect((await rig.sql('EXPLAIN PIPELINE p'))[0].slice(0, 2)).toEqual(['problem', 'target pg']);
  });
});
