import { once } from 'node:events';
import { createServer } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, onTestFinished, test, vi } from 'vitest';
import { DuckDbWriter } from '../../connectors/duckdb/writer.ts';
import { Broker } from '../../connectors/kafka/protocol/broker.ts';
import { metadata } from '../../connectors/kafka/protocol/requests.ts';
import { penstock, query } from '../support/command.ts';
import { killedAt } from '../support/crash.ts';
import { Folder } from '../support/folder.ts';
import { definition, numbered, pipelineOn } from '../support/kafka.ts';
import { batchOf } from '../support/kafka-batches.ts';
import { FakeKafka } from '../support/kafka-fake.ts';

const upTo = (count) => [...Array(count).keys()];

async function setUp(manner, partitions = 1, options = '') {
  const kafka = await FakeKafka.open(manner);
  const topic = kafka.createTopic(partitions);
  return { kafka, topic, p: await pipelineOn(kafka, `TOPIC '${topic}' ${options}`) };
}

test('a change of leader and the restart of a broker are survived, and shown', async () => {
  const { kafka, topic, p } = await setUp({ brokers: 2 }, 2);
  const send = (round) =>
    [0, 1].map((partition) =>
      kafka.produce(topic, numbered(round * 4 + partition * 2, round * 4 + partition * 2 + 2), { partition }),
    );
  send(0);
  await p.sql('START PIPELINE p');
  await expect.poll(p.sorted).toEqual(upTo(4));
  kafka.stop(0);
  kafka.log(topic, 0).leader = 1;
  send(1);
  await expect.poll(p.sorted).toEqual(upTo(8));
  await kafka.start(0);
  kafka.log(topic, 1).leader = 0;
  send(2);
  await expect.poll(p.sorted).toEqual(upTo(12));
  kafka.stop(0);
  kafka.stop(1);
  await expect.poll(p.failure).toMatch(/^Retrying: Kafka at 127.0.0.1:\d+ cannot be reached/);
  send(3);
  await Promise.all([kafka.start(0), kafka.start(1)]);
  await expect.poll(p.sorted).toEqual(upTo(16));
  await expect.poll(p.failure).toBe(null);
  await p.sql('STOP PIPELINE p');
  await expect.poll(() => kafka.connections).toBe(0);
});

test('retention that overtakes a running pipeline stops it', async () => {
  const { kafka, topic, p } = await setUp();
  kafka.produce(topic, numbered(0, 5));
  await p.sql('START PIPELINE p');
  await expect.poll(p.values).toHaveLength(5);
  kafka.deleteBefore(topic, 8);
  kafka.produce(topic, numbered(5, 10));
  await expect.poll(p.failure).toContain('Offsets 5 to 7');
});

test('a log that ends before the stored offset stops the pipeline', async () => {
  const { kafka, topic, p } = await setUp();
  kafka.produce(topic, numbered(0, 5));
  await p.drain();
  Object.assign(kafka.log(topic), { entries: [], end: 3 });
  expect(await p.drain()).toBe(false);
  expect(await p.failure()).toContain('was loaded up to offset 5, and now ends at 3');
});

test('a group that cannot be written costs a warning and no rows, and WRITE_OFFSETS FALSE asks nothing of it', async () => {
  const { kafka, topic, p } = await setUp();
  kafka.errors.FindCoordinator = 30;
  kafka.produce(topic, numbered(0, 2));
  await p.sql('START PIPELINE p');
  await expect.poll(() => p.logs.join()).toContain('offsets are not reaching group penstock-p');
  expect(await p.values()).toEqual([0, 1]);
  await p.close();
  kafka.requests.length = 0;
  await (await pipelineOn(kafka, `TOPIC '${topic}' WRITE_OFFSETS FALSE`)).drain();
  expect([...new Set(kafka.requests)].sort()).toEqual(['ApiVersions', 'Fetch', 'ListOffsets', 'Metadata']);
});

test('a short run waits a moment for a coordinator that is not yet chosen', async () => {
  const { kafka, topic, p } = await setUp();
  kafka.errors.FindCoordinator = 15;
  kafka.produce(topic, numbered(0, 2));
  const drained = p.drain();
  await expect.poll(() => kafka.requests.filter((name) => name === 'FindCoordinator').length).toBeGreaterThan(1);
  kafka.errors = {};
  await drained;
  expect(kafka.groupOffset('penstock-p', topic)).toBe(2);
});

test('pipelines of one name in two databases have a group each', async () => {
  const { kafka, topic, p } = await setUp();
  kafka.produce(topic, numbered(0, 2));
  await p.sql('ALTER PIPELINE p RENAME TO "p-1"; START PIPELINE "p-1" FOREGROUND');
  kafka.produce(topic, numbered(2, 3));
  await p.sql(`CREATE DATABASE shop; USE shop; ${definition(kafka, `TOPIC '${topic}'`)}
    ALTER PIPELINE p RENAME TO "p-1"; START PIPELINE "p-1" FOREGROUND`);
  expect(['penstock-p-1', 'penstock-shop."p-1"'].map((group) => kafka.groupOffset(group, topic))).toEqual([2, 3]);
});

test('a server that is not Kafka is named, and its answer is not taken for a length', async () => {
  const server = createServer();
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close());
  const p = await pipelineOn({ servers: `127.0.0.1:${server.address().port}` }, "TOPIC 'a'");
  await p.sql('START PIPELINE p');
  await expect.poll(p.failure).toContain("its answer is not in Kafka's protocol");
});

test('an idle connection arms no timers', async () => {
  const kafka = await FakeKafka.open();
  const broker = new Broker({ host: '127.0.0.1', port: kafka.nodes[0].port }, { clientId: 'test' });
  await broker.send(metadata(null));
  const armed = vi.spyOn(globalThis, 'setTimeout');
  await sleep(100);
  expect(armed.mock.calls.length).toBeLessThan(3);
  armed.mockRestore();
  broker.close();
});

test.each(['none', 'zstd'])(
  'K10: with a blocked target, fetching stops far short of a backlog packed with %s',
  async (codec) => {
    const { kafka, topic, p } = await setUp({}, 1, 'REFRESH_SECONDS 0.1');
    const megabyte = batchOf(
      0,
      numbered(0, 100).map((text) => text.padEnd(10_480)),
      { codec },
    );
    const BACKLOG = 1400;
    const copyAt = (offset) => {
      const bytes = Buffer.from(megabyte);
      bytes.writeBigInt64BE(BigInt(offset));
      return bytes;
    };
    for (let n = 0; n < BACKLOG; n++) kafka.append(topic, 0, 100, copyAt);
    const unblocking = new AbortController();
    const { commit } = DuckDbWriter.prototype;
    const blocked = vi.spyOn(DuckDbWriter.prototype, 'commit').mockImplementation(async function (given) {
      if (!unblocking.signal.aborted) await once(unblocking.signal, 'abort');
      return commit.call(this, given);
    });
    onTestFinished(() => {
      unblocking.abort();
      blocked.mockRestore();
    });
    const before = process.memoryUsage.rss();
    await p.sql('START PIPELINE p');
    for (let seen = -1; seen !== kafka.fetchedBytes || blocked.mock.calls.length === 0; await sleep(1000))
      seen = kafka.fetchedBytes;
    expect(kafka.fetchedBytes).toBeLessThan(170e6);
    expect(process.memoryUsage.rss() - before).toBeLessThan(450e6);
    kafka.produce(topic, ['{"n":1}']);
    await expect.poll(p.partitions).toMatchObject([{ end_offset: BACKLOG * 100 + 1 }]);
    unblocking.abort();
    await expect
      .poll(() => p.column('SELECT count(*) FROM t'), { timeout: 50_000, interval: 250 })
      .toEqual([BACKLOG * 100 + 1]);
  },
);

test.each(['intended', 'repositioned'])(
  'SET OFFSETS that is killed when %s is completed once, with no broker',
  async (step) => {
    const folder = new Folder();
    const kafka = await FakeKafka.open();
    const topic = kafka.createTopic();
    const run = () => penstock(['run', 'load.sql', '--until-idle'], { cwd: folder.root });
    kafka.produce(topic, numbered(0, 3));
    folder.write('load.sql', `${definition(kafka, `TOPIC '${topic}'`)} START PIPELINE p`);
    await run();
    await killedAt(step, 1, ['sql', '-e', `ALTER PIPELINE p SET OFFSETS '{"0": 1}'`], folder.root);
    kafka.stop(0);
    expect(
      await query(
        folder.root,
        'SELECT old_offset, next_offset, epoch FROM sys.pipeline_events, sys.pipeline_partitions, _penstock.horizons WHERE new_offset IS NOT NULL',
      ),
    ).toEqual([{ old_offset: 3, next_offset: 1, epoch: 2 }]);
    await kafka.start(0);
    await run();
    expect((await query(folder.root, 'FROM t')).map(({ n }) => n)).toEqual([0, 1, 2, 1, 2]);
  },
);

test('SET OFFSETS for one partition of a new pipeline leaves the others to its start', async () => {
  const { kafka, topic, p } = await setUp({}, 2, "AUTO_OFFSET_RESET 'latest'");
  for (const partition of [0, 1]) kafka.produce(topic, numbered(partition * 2, partition * 2 + 2), { partition });
  await p.sql(`ALTER PIPELINE p SET OFFSETS '{"${topic}/1": 1}'`);
  await p.drain();
  expect(await p.values()).toEqual([3]);
});
