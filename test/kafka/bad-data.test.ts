import { describe, expect, test } from 'vitest';
import { penstock } from '../support/command.ts';
import { killedAt } from '../support/crash.ts';
import { Folder } from '../support/folder.ts';
import { fullClusters, numbered } from '../support/kafka.ts';
import { FakeKafka } from '../support/kafka-fake.ts';
import { connectedTo, ownTopics, valuesOf } from '../support/kafka-target.ts';
import { Workspace } from '../support/workspace.ts';

const FILES = "FILESYSTEM PREFIX 'in'";
const clause = (kafka, topic, { state } = ownTopics(kafka)) =>
  `BAD_DATA_TARGET KAFKA BOOTSTRAP_SERVERS '${kafka.servers}' TOPIC '${topic}' STATE_TOPIC '${state}' CONFIG '{"linger.ms": 5}'`;
const pipeline = (badData, source = FILES, into = 'INTO t SELECT $n') =>
  `CREATE CONTINUOUS PIPELINE p ${badData} SOURCE ${source} EXTRACT FORMAT json ${into};`;
const drain = async (workspace, name = 'p') =>
  expect(await workspace.run(`START PIPELINE ${name}`, { untilIdle: true })).toBe(true);

describe.each(fullClusters())('into %s', (_, open) => {
  test('a record that two targets reject is sent once, with its bytes and its error, through RENAME and DROP', async () => {
    const kafka = await open();
    const [bad, rows] = [await kafka.createTopic(1), await kafka.createTopic(1)];
    const workspace = await connectedTo(kafka);
    const broken = Buffer.from('{"n":"\xff"}', 'latin1');
    const definition = pipeline(
      clause(kafka, bad, workspace.own),
      FILES,
      `INTO t SELECT $n INTO k."${rows}" SELECT $n::BIGINT AS n`,
    );
    workspace.writeOld(
      'in/a.json',
      Buffer.concat([Buffer.from('{"n":1}\n{"n":"x"}\n{"n":300}\n'), broken, Buffer.from('\n')]),
    );
    await workspace.sql(`CREATE TABLE t (n TINYINT); ${definition}`);
    await drain(workspace);
    const messages = await kafka.read(bad);
    expect(messages.map(({ value }) => value)).toEqual([Buffer.from('{"n":"x"}'), Buffer.from('{"n":300}'), broken]);
    expect(messages[1].headers).toMatchObject({
      'penstock.pipeline': 'warehouse.p',
      'penstock.source': workspace.path('in/a.json'),
      'penstock.record_number': '3',
      'penstock.column': 'n',
      'penstock.error': expect.stringContaining('300'),
    });

    workspace.writeOld('in/b.json', '{"n":"y"}\n');
    await workspace.sql('ALTER PIPELINE p RENAME TO q');
    await drain(workspace, 'q');
    expect(valuesOf(await kafka.read(bad)).slice(3)).toEqual(['{"n":"y"}']);
    await workspace.sql(`DROP PIPELINE q; ${definition}`);
    await drain(workspace);
    expect(await kafka.read(bad)).toHaveLength(8);
  });

  test('killed after a commit, and so before or after its bad records are sent', async () => {
    const kafka = await open();
    const bad = await kafka.createTopic(1);
    const folder = new Folder();
    const args = ['run', 'load.sql', '--until-idle'];
    folder.write('load.sql', `CREATE TABLE t (n INT); ${pipeline(clause(kafka, bad))} START PIPELINE p;`);
    for (const step of ['gathered', 'committed']) {
      folder.writeOld(`in/${step}.json`, `{"n":1}\n{"n":"${step}"}\n`);
      await killedAt(step, 1, args, folder.root);
    }
    expect(await penstock(args, { cwd: folder.root })).toMatchObject({ code: 0 });
    expect(valuesOf(await kafka.read(bad)).sort()).toEqual(['{"n":"committed"}', '{"n":"gathered"}']);
  });
});

test('records are sent once though answers are lost, and after a rewind only those that are rejected again', async () => {
  const kafka = await FakeKafka.open();
  const workspace = await Workspace.open();
  const [source, bad] = [kafka.createTopic(), kafka.createTopic()];
  const definition = pipeline(clause(kafka, bad), `KAFKA BOOTSTRAP_SERVERS '${kafka.servers}' TOPIC '${source}'`);
  await workspace.sql(`CREATE TABLE t (n TINYINT); ${definition}`);
  kafka.produce(source, ['{"n":1}', '{"n":300}', '{"n":"x"}']);
  // The first parcel's batch is unanswered, and then the commit of its second try.
  const lost = ['Produce', 'EndTxn'];
  kafka.hangsUpAfter = (request) =>
    request === lost[0] && kafka.log(bad).entries.length > 4 - 2 * lost.length && lost.shift();
  await drain(workspace);
  expect([lost, valuesOf(await kafka.read(bad))]).toEqual([[], ['{"n":300}', '{"n":"x"}']]);

  await workspace.sql('ALTER TABLE t ALTER n TYPE INT; ALTER PIPELINE p SET OFFSETS EARLIEST');
  await drain(workspace);
  expect(valuesOf(await kafka.read(bad)).slice(2)).toEqual(['{"n":"x"}']);
});

test('the records that a pipeline kept before it had the clause are sent, in several parcels, but not the one that it failed at', async () => {
  const kafka = await FakeKafka.open();
  const workspace = await Workspace.open();
  const bad = kafka.createTopic();
  const records = numbered(1000, 21_000);
  workspace.writeOld('in/a.json', `${records.join('\n')}\n{"n":"last"}\n`);
  await workspace.sql(`CREATE TABLE t (n TINYINT); ${pipeline('')}`);
  const start = (limit) => workspace.run(`START PIPELINE p ERROR LIMIT ${limit}`, { untilIdle: true });
  expect(await start(records.length)).toBe(false);
  await workspace.sql(pipeline(clause(kafka, bad)).replace('CREATE', 'CREATE OR REPLACE'));
  expect(await start(0)).toBe(false);
  expect(valuesOf(await kafka.read(bad))).toEqual(records);
  expect(await workspace.column('SELECT count(DISTINCT parcel) FROM _penstock.rejects')).toEqual([2]);
});

test('mistakes in the clause are named', async () => {
  const kafka = await FakeKafka.open();
  kafka.createTopic();
  const workspace = await Workspace.open();
  await workspace.sql('CREATE TABLE t (n INT)');
  for (const [badData, message] of [
    [clause(kafka, 'absent'), 'no topic absent'],
    [clause(kafka, kafka.createTopic(1, 'keyed', { 'cleanup.policy': 'compact' })), "must be 'delete'"],
    ["BAD_DATA_TARGET KAFKA TOPIC 'bad'", 'needs BOOTSTRAP_SERVERS'],
    ["BAD_DATA_TARGET S3 BUCKET 'bad'", 'BAD_DATA_TARGET takes KAFKA'],
  ])
    await expect(workspace.sql(pipeline(badData))).rejects.toThrow(message);
  expect(kafka.topics.has('absent')).toBe(false);
  expect(await workspace.sql('SHOW PIPELINE_STATUS')).toEqual([]);
});
