import { gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { numbered } from '../support/kafka.ts';
import { FakeKafka } from '../support/kafka-fake.ts';
import { Rig } from './audit-rig.ts';

const like = (text) => expect.stringContaining(text);
const HOUR = 3_600_000;

test('each thing that stops files is named, with a statement that mends it', async () => {
  const rig = await Rig.open();
  const p = '"my p"';
  const findings = () => rig.sql(`EXPLAIN PIPELINE ${p}`);
  await rig.sql(`CREATE TABLE t (n INT);
    CREATE PIPELINE ${p} SOURCE FILESYSTEM PREFIX 'in' FILTER '*.csv*' EXTRACT FORMAT csv INTO t SELECT $1 AS n WHERE n > 0`);
  expect(await findings()).toEqual([
    ['problem', 'source', like('nothing matches *.csv*.'), `EXPORT PIPELINE ${p}`],
    ['problem', 'pipeline', 'it has not been started, with nothing pending', `START PIPELINE ${p}`],
  ]);

  rig.writeOld('in/0.csv', '0\n');
  await rig.mend(p);
  expect(await findings()).toEqual([
    ['problem', 'target warehouse', like('1 filtered and 0 rejected. No record passes WHERE'), `EXPORT PIPELINE ${p}`],
    ['info', 'pipeline', 'it has completed, with nothing pending', null],
  ]);

  rig.writeOld("in/it's.csv", '1\nx\n2\n');
  await rig.attempt(`START PIPELINE ${p} FOREGROUND`);
  expect(await findings()).toEqual([
    ['problem', 'pipeline', like("it failed: it's.csv, record 2"), `START PIPELINE ${p} ERROR LIMIT -1`],
  ]);
  await rig.mend(p);

  rig.writeOld("in/it's.csv", '3\n');
  expect((await findings())[0]).toEqual([
    'problem',
    "it's.csv",
    like('is held'),
    `ALTER PIPELINE ${p} DROP FILE '${rig.path("in/it''s.csv")}'`,
  ]);
  await rig.mend(p);
  expect((await rig.sql('FROM t')).flat()).toEqual([1, 2, 3]);

  rig.writeOld('in/z.csv.gz', gzipSync('4\n').subarray(0, 12));
  await rig.attempt(`START PIPELINE ${p} FOREGROUND`);
  const tolerant = `START PIPELINE ${p} ERROR FILE_ERROR TOLERATE`;
  expect((await findings()).map((row) => [row[1], row[3]])).toEqual([
    ['z.csv.gz', tolerant],
    ['pipeline', tolerant],
  ]);

  await rig.sql('DROP TABLE t');
  expect(await findings()).toEqual([
    ['problem', 'definition', like('no longer fits its tables'), `EXPORT PIPELINE ${p}`],
  ]);
});

test('the graph shows where a run spent its time, and a file why it has or has not loaded', async () => {
  const rig = await Rig.open();
  for (const name of ['a.csv', 'b.csv', '.c.csv', 'd.txt']) rig.writeOld(`in/${name}`, '1\nx\n');
  await rig.sql(`CREATE TABLE t (n INT); CREATE PIPELINE p SOURCE FILESYSTEM PREFIX 'in' FILTER '*.csv' START_FILENAME 'b'
    EXTRACT FORMAT csv INTO t SELECT $1 AS n WHERE n > 0`);
  const graph = async () => (await rig.attempt('EXPLAIN PIPELINE p')).results[0];
  expect((await graph()).map((row) => row.slice(0, 3))).toEqual([
    ['source', 'FILESYSTEM *.csv', null],
    ['extract', 'CSV', null],
    ['load', 'SELECT and commit', null],
    ['└ into', 't: filter → select 1 column → append', null],
  ]);
  await rig.sql('START PIPELINE p ERROR LIMIT -1 FOREGROUND');
  const timed = await graph();
  for (const [, , , , busy, blocked, idle] of timed.slice(0, 3)) expect(busy + blocked + idle).toBeCloseTo(1);
  expect(timed[2][4]).toBeGreaterThan(0);
  expect(await graph()).toEqual(timed);

  const why = (name) => rig.sql(`EXPLAIN PIPELINE p FILE '${name}'`);
  const [[, , loaded, rejects]] = await why('b.csv');
  expect(loaded).toBe('LOADED in warehouse: 1 record loaded, 0 filtered and 1 rejected');
  expect((await rig.sql(rejects)).map((row) => row.slice(0, 2))).toEqual([['b.csv', 2]]);
  expect((await why('in/a.csv'))[0][2]).toBe('not loaded: its name is outside START_FILENAME and END_FILENAME');
  expect((await why('.c.csv'))[0][2]).toContain('hidden or temporary');
  expect((await why(rig.path('in/d.txt')))[0][2]).toBe('not loaded: it does not match *.csv');
  expect((await why('e.csv'))[0][2]).toContain('there is no such file');
  rig.writeOld('in/e.csv', '5\n');
  expect((await why('e.csv')).map((row) => row.slice(2))).toEqual([
    ['PENDING in warehouse: 0 records loaded, 0 filtered and 0 rejected, with 2 bytes pending', null],
    ['it has completed, with 2 bytes pending', 'START PIPELINE p'],
  ]);
});

test('retention is warned of before it overtakes a pipeline, and mended after; no secret shows', async () => {
  const sasl = { username: 'loader', password: 'hunter2-secret' };
  const [rig, kafka] = [await Rig.open(), await FakeKafka.open({ sasl })];
  kafka.createTopic(1, 'k', { 'retention.ms': String(8 * HOUR), 'retention.bytes': '1000000' });
  const send = (from, to, age) =>
    kafka.produce(
      'k',
      numbered(from, to).map((value) => ({ value, timestamp: Date.now() - age * HOUR })),
    );
  const findings = () => rig.sql('EXPLAIN PIPELINE p');
  send(0, 2, 7);
  send(2, 4, 1);
  await rig.sql(`CREATE TABLE t (n INT); CREATE PIPELINE p SOURCE KAFKA BOOTSTRAP_SERVERS '${kafka.servers}' TOPIC 'k'
    SECURITY_PROTOCOL 'SASL_PLAINTEXT' SASL_MECHANISM 'PLAIN' SASL_USERNAME 'loader' SASL_PASSWORD '${sasl.password}'
    EXTRACT FORMAT json INTO t SELECT $n`);
  expect((await findings())[0]).toEqual([
    'warning',
    'k/0',
    'retention may delete 2 unloaded offsets within 2 hours: the topic keeps messages for 8 hours',
    'START PIPELINE p',
  ]);
  await rig.sql('START PIPELINE p FOREGROUND');
  send(4, 12, 1);
  expect(await findings()).toEqual([
    ['problem', 'pipeline', 'it is stopped, with 8 offsets pending', 'START PIPELINE p'],
  ]);
  kafka.deleteBefore('k', 3);
  expect((await findings())[0][2]).toContain('is only 1 offset ahead of it, with 8 offsets to load');

  kafka.deleteBefore('k', 10);
  expect((await findings())[0].slice(2)).toEqual([
    like('Offsets 4 to 9 of k/0 were deleted'),
    `ALTER PIPELINE p SET OFFSETS '{"k/0":"earliest"}'`,
  ]);
  await rig.mend();
  expect((await rig.sql('FROM t')).flat()).toEqual([0, 1, 2, 3, 10, 11]);
  expect((await rig.audit()).accounts[0].slice(2, 9)).toEqual(['LOADED', 6, 0, 0, 12, 6, 0]);
  expect((await rig.attempt(`EXPLAIN PIPELINE p FILE 'a'`)).error).toContain('reads no files');
  const shown = () => rig.attempt('EXPLAIN PIPELINE p; AUDIT PIPELINE p').then(JSON.stringify);
  expect(await shown()).not.toContain(sasl.password);

  await rig.sql('START PIPELINE p');
  expect(await findings()).toEqual([['info', 'pipeline', 'it is running, with nothing pending', null]]);
  kafka.stop(0);
  await expect.poll(findings).toEqual([
    ['problem', 'source', like('cannot be reached'), null],
    ['problem', 'pipeline', like('it is waiting out an outage'), null],
  ]);
  expect(await shown()).not.toContain(sasl.password);
});
