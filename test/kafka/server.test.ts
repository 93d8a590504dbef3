// What needs a server that we did not write: librdkafka's mock, or the brokers in KAFKA_BROKERS.
import { execFileSync } from 'node:child_process';
import { describe, expect, test } from 'vitest';
import { hasRealBroker, noServer, numbered, pipelineOn, sharedServer } from '../support/kafka.ts';
import { missing } from '../support/programs.ts';

describe.skipIf(noServer())('on a server', () => {
  const open = sharedServer();

  test.skipIf(missing('kcat', 'kcat'))(
    "librdkafka's own gzip, snappy, lz4 and zstd are read, and the group is told",
    async () => {
      const kafka = await open();
      const topic = await kafka.createTopic(4);
      for (const [index, codec] of ['gzip', 'snappy', 'lz4', 'zstd'].entries()) {
        const input = numbered(index * 5000, index * 5000 + 5000).join('\n');
        execFileSync(
          'kcat',
          [
            '-P',
            '-b',
            kafka.servers,
            '-t',
            topic,
            '-p',
            '0',
            '-X',
            `compression.codec=${codec}`,
            '-X',
            'linger.ms=100',
          ],
          { input },
        );
      }
      const p = await pipelineOn(kafka, `TOPIC '${topic}'`);
      expect(await p.drain()).toBe(true);
      expect(await p.values()).toEqual([...Array(20_000).keys()]);
      // Uncompressed, a record takes 19 bytes, so one codec left out would show.
      expect(await p.column("SELECT value FROM sys.pipeline_metrics WHERE name = 'kafka_bytes'")).toSatisfy(
        ([bytes]) => bytes < 190_000,
      );
      expect(await kafka.groupOffset('penstock-p', topic)).toBe(20_000);
    },
  );

  test('a topic is never created by reading it', async () => {
    const kafka = await open();
    await kafka.createTopic(1);
    const p = await pipelineOn(kafka, "TOPIC 'penstock-absent'");
    expect(await p.drain()).toBe(false);
    expect(await p.failure()).toContain('has no topic penstock-absent');
    expect(await kafka.admin.listTopics()).not.toContain('penstock-absent');
  });

  test.skipIf(hasRealBroker)("K3: the mock's retention passes the checkpoint", async () => {
    const kafka = await open();
    const topic = await kafka.createTopic(4);
    const p = await pipelineOn(kafka, `TOPIC '${topic}'`);
    await p.drain();
    for (let n = 0; n < 8; n++) await kafka.produce(topic, [`{"n":${n}}`.padEnd(900_000)]);
    expect(await p.drain()).toBe(false);
    expect(await p.failure()).toMatch(/Offsets 0 to \d of .* are lost/);
  });

  test.runIf(hasRealBroker)('K6: a topic that the broker has compacted', async () => {
    const kafka = await open();
    const config = { 'cleanup.policy': 'compact', 'segment.ms': '100', 'min.cleanable.dirty.ratio': '0' };
    const topic = await kafka.createTopic(1, undefined, config);
    const keyed = (keys) => [...keys].map((key) => ({ key, value: '{}' }));
    await kafka.produce(topic, keyed('axbxcx'));
    await (await kafka.transaction(topic, keyed('a'))).abort();
    await (await kafka.transaction(topic, keyed('x'))).commit();
    const p = await pipelineOn(kafka, `TOPIC '${topic}'`, { columns: 'n INT', select: "METADATA('offset') AS n" });
    const firstOffsets = async () => {
      await kafka.produce(topic, keyed('x'));
      await p.sql('DELETE FROM t; ALTER PIPELINE p SET OFFSETS EARLIEST');
      return [await p.drain(), await p.column('FROM t WHERE n < 10')];
    };
    await expect.poll(firstOffsets, { timeout: 50_000, interval: 500 }).toEqual([true, [0, 2, 4]]);
    expect(await p.partitions()).toMatchObject([{ lag: 0 }]);
  });
});
