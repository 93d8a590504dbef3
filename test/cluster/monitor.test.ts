import { expect, test } from 'vitest';
import { keysCreated } from '../../connectors/s3/events.ts';
import { rowsOf } from '../delta/replay.ts';
import { Folder } from '../support/folder.ts';
import { noServer, sharedServer } from '../support/kafka.ts';
import { FakeKafka } from '../support/kafka-fake.ts';
import { withS3 } from '../support/s3.ts';
import { S3Proxy } from '../support/s3-proxy.ts';
import { allLoad, ClusterRig, feed, PATIENCE } from './rig.ts';

const openKafka = sharedServer();
const eventOf = (name, key, eventName = 'ObjectCreated:Put') =>
  JSON.stringify({ Records: [{ eventName, s3: { bucket: { name }, object: { key } } }] });
const monitorOf = (kafka, topic) => `MONITOR KAFKA BOOTSTRAP_SERVERS '${kafka.servers}' TOPIC '${topic}'`;

test.each([
  [eventOf('b', 'a.csv'), ['a.csv']],
  [eventOf('b', 'red+flower%C3%A9.csv', 's3:ObjectCreated:Copy'), ['red+flower%C3%A9.csv', 'red floweré.csv']],
  [eventOf('b', 'a.csv', 'Replication:Create'), ['a.csv']],
  [eventOf('b', '100%.csv'), ['100%.csv']],
  [JSON.stringify({ 'detail-type': 'Object Created', detail: { bucket: { name: 'b' }, object: { key: 'k' } } }), ['k']],
  [eventOf('b', 'a.csv', 's3:ObjectAccessed:Head'), []],
  [eventOf('b', 'a.csv', 'ObjectRemoved:Delete'), []],
  [eventOf('elsewhere', 'a.csv'), []],
  ['{"Service":"Amazon S3","Event":"s3:TestEvent"}', []],
  ['{"Records":[null,{"s3":3}]}', []],
  ['{"id":1}', undefined],
  ['', undefined],
])('the keys that were made in %s', (message, keys) => {
  expect(keysCreated(message, 'b')).toEqual(keys);
});

withS3('MONITOR KAFKA', (s3) => {
  test('one daemon lists once, and then loads what the events name', async () => {
    const [rig, kafka] = [await s3.open(), await FakeKafka.open()];
    const topic = await kafka.createTopic(1);
    await rig.put('before.csv');
    await rig.follow({ options: `FILTER '*.csv' ${monitorOf(kafka, topic)}` });
    await expect.poll(rig.values, PATIENCE).toEqual(['before.csv']);

    for (const key of ['unannounced.csv', 'a b.csv', 'c+d.csv', 'left.txt']) await rig.put(key);
    const keys = ['before.csv', 'gone.csv', 'left.txt', 'a+b.csv', 'a+b.csv', 'c+d.csv'];
    await kafka.produce(topic, ['junk', ...keys.map((key) => eventOf(rig.bucket, key))]);
    await expect.poll(rig.values, PATIENCE).toEqual(['before.csv', 'a b.csv', 'c+d.csv']);
    expect((await rig.metrics()).s3_list_requests).toBe(1);
    expect(rig.workspace.logs.join()).toContain('not S3 event notifications');

    // Retention passes an event before it is read, so the bucket is listed again.
    kafka.produce(topic, [eventOf(rig.bucket, 'unannounced.csv')]);
    kafka.deleteBefore(topic, keys.length + 2);
    await expect.poll(rig.values, PATIENCE).toEqual(['before.csv', 'a b.csv', 'c+d.csv', 'unannounced.csv']);
  });

  test('an object that may not be read is FAILED, and a name that is no key fails nothing', async () => {
    const [rig, kafka, proxy] = [await s3.open(), await FakeKafka.open(), await S3Proxy.open(s3.server.endpoint)];
    const topic = await kafka.createTopic(1);
    proxy.intercept = ({ key, query }) => {
      if (key === 'private') return { status: 403 };
      return (key || query.prefix) === 'impossible' ? { status: 400 } : undefined;
    };
    await rig.put('before');
    await rig.follow({ endpoint: proxy.endpoint, options: monitorOf(kafka, topic) });
    await expect.poll(rig.values, PATIENCE).toEqual(['before']);
    await rig.put('private');
    await kafka.produce(topic, [eventOf(rig.bucket, 'impossible'), eventOf(rig.bucket, 'private')]);
    await expect.poll(rig.statuses, PATIENCE).toEqual({ before: 'LOADED', private: 'FAILED' });
    expect(proxy.listings.filter(({ query }) => !query.prefix)).toHaveLength(1);
  });

  test('its mistakes are named', async () => {
    const rig = await s3.open();
    for (const [options, message] of [
      ["MONITOR KAFKA TOPIC 't'", 'needs BOOTSTRAP_SERVERS and TOPIC'],
      ["MONITOR KAFKA TOPIC 't' BOOTSTRAP_SERVERS 'a b'", 'MONITOR KAFKA: BOOTSTRAP_SERVERS takes'],
      ["MONITOR PULSAR TOPIC 't'", 'no monitor PULSAR'],
    ])
      await expect(rig.follow({ options })).rejects.toThrow(message);
  });

  test.skipIf(noServer())(
    'a cluster spreads the files, though the events have no key',
    async () => {
      const [kafka, bucket, lake] = [await openKafka(), await s3.server.createBucket(), new Folder()];
      const topic = await kafka.createTopic(4);
      const cluster = await ClusterRig.open(kafka);
      const nodes = [await cluster.embed(), await cluster.embed()];
      const script = `CREATE CONNECTION lake TYPE = 'delta' URL = '${lake.root}' PACE_SECONDS = 0.1; CREATE TABLE lake.t (n INT);
      CREATE CONTINUOUS PIPELINE p SOURCE ${s3.server.source(bucket)} ${monitorOf(kafka, topic)}
      EXTRACT FORMAT csv INTO lake.t SELECT $1; START PIPELINE p`;
      await Promise.all(nodes.map((node) => node.sql(script)));
      const stopFeeding = feed(async (n) => {
        await s3.server.put(bucket, `${n}.csv`, `${n}\n`);
        await kafka.produce(topic, [eventOf(bucket, `${n}.csv`)]);
      });
      await allLoad(nodes);
      await allLoad(nodes);
      const all = [...Array(await stopFeeding()).keys()];
      const numbers = async () => (await rowsOf(lake.path('t'))).map(({ n }) => n).sort((left, right) => left - right);
      await expect.poll(numbers, PATIENCE).toEqual(all);
      const counts = () =>
        Promise.all(nodes.map(async (node) => (await node.column('SELECT filename FROM sys.pipeline_files')).length));
      expect((await counts()).reduce((sum, count) => sum + count)).toBe(all.length);
    },
    120_000,
  );
});
