import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { cutParcels } from '../../connectors/kafka/records/parcels.ts';
import { unpack } from '../../connectors/kafka/records/unpack.ts';
import { numbered, pipelineOn } from '../support/kafka.ts';
import { batchOf, CODECS, markerOf, sealed } from '../support/kafka-batches.ts';
import { FakeKafka } from '../support/kafka-fake.ts';

/** The offsets and values that a fetch gives, and its damage. */
async function read(
  batches,
  { from = 0, until = Number.POSITIVE_INFINITY, aborted = [], capacity = 1e5, size = 1e6 } = {},
) {
  const found = [];
  let reached = from;
  for (const first of cutParcels({ records: Buffer.concat(batches), aborted }, from, until, size, 't/0')) {
    for (let parcel = first; parcel; ) {
      const { messages, offsets, rest, end, damage } = await unpack(parcel, capacity, ['headers']);
      const { bytes, starts, ends, count, tombstones } = messages;
      for (let row = 0; row < count; row++)
        found.push([
          offsets[row],
          tombstones[row] ? null : Buffer.from(bytes.subarray(starts[row], ends[row])).toString(),
        ]);
      if (damage) return { found, end, damage };
      [parcel, reached] = [rest, end];
    }
  }
  return { found, end: reached };
}

test('any log gives its committed messages once, however it is packed and cut', async () => {
  const step = fc.record({
    producer: fc.constantFrom(undefined, 1, 2),
    action: fc.constantFrom('write', 'write', 'commit', 'abort'),
    codec: fc.constantFrom(...Object.keys(CODECS)),
    // An undefined value was compacted away.
    values: fc.array(fc.oneof(fc.string({ maxLength: 200 }), fc.constantFrom(null, undefined)), {
      minLength: 1,
      maxLength: 9,
    }),
  });
  const cuts = fc.record({
    from: fc.nat(20),
    length: fc.nat(120),
    capacity: fc.integer({ min: 1, max: 30 }),
    size: fc.nat(600),
  });
  const property = fc.asyncProperty(
    fc.array(step, { maxLength: 25, size: 'max' }),
    cuts,
    async (steps, { from, length, ...limits }) => {
      const [batches, written, aborted, open] = [[], [], [], new Map()];
      let offset = 0;
      const finish = (producer, isCommit) => {
        if (!isCommit && offset >= from)
          aborted.unshift({ producer: String(producer), firstOffset: open.get(producer).firstOffset });
        open.get(producer).isAborted = !isCommit;
        open.delete(producer);
        if (offset >= from) batches.push(markerOf(offset, producer, isCommit));
        offset++;
      };
      for (const { producer, action, codec, values } of steps) {
        if (action !== 'write' && open.has(producer)) finish(producer, action === 'commit');
        if (producer && !open.has(producer)) open.set(producer, { firstOffset: offset });
        const kept = values.flatMap((value, delta) =>
          value === undefined ? [] : [{ value, delta, key: Buffer.alloc(4) }],
        );
        written.push(...kept.map(({ value, delta }) => [offset + delta, value, open.get(producer)]));
        const manner = { producer, span: values.length, codec: kept.length > 0 ? codec : 'none' };
        if (offset + values.length > from) batches.push(batchOf(offset, kept, manner));
        offset += values.length;
      }
      for (const producer of [...open.keys()]) finish(producer, false);
      const until = from + length;
      const due = written.filter(([at, , transaction]) => at >= from && at < until && !transaction?.isAborted);
      const cutShort = batchOf(offset, ['unfinished']).subarray(0, length % 70);
      expect(await read([...batches, cutShort], { from, until, aborted, ...limits })).toEqual({
        found: due.map(([at, value]) => [at, value]),
        end: Math.max(from, Math.min(offset, until)),
      });
    },
  );
  await fc.assert(property, { seed: 3, numRuns: 400 });
});

describe.each(Object.keys(CODECS))('%s', (codec) => {
  test('a flipped bit anywhere under the checksum is found', async () => {
    const good = batchOf(1, numbered(0, 5), { codec });
    for (let at = 17; at < good.length; at++) {
      const bad = Buffer.from(good);
      bad[at] ^= 0x01;
      const { found, damage } = await read([batchOf(0, ['first']), bad]);
      expect([found, damage.message]).toEqual([[[0, 'first']], expect.stringContaining('checksum')]);
    }
  });

  test('a batch that is cut short under a right checksum gives none of its messages', async () => {
    const [number, compress] = CODECS[codec];
    const batch = batchOf(0, numbered(0, 50), { codec: [number, (bytes) => compress(bytes).subarray(0, -12)] });
    expect(await read([batch])).toMatchObject({ found: [], end: 0, damage: { resume: 50 } });
  });

  test('a batch of several megabytes is read whole', async () => {
    const values = numbered(0, 30).map((text) => text.padEnd(100_000));
    const { found } = await read([batchOf(0, values, { codec })]);
    expect(found.map(([, value]) => value)).toEqual(values);
  });
});

test.each([
  ['a snappy block that claims 4 GB', [2, () => Buffer.from('ffffffff0f00', 'hex')], 'more than 256 MiB'],
  ['a zstd frame that claims 4 GB', [4, () => Buffer.from('28b52ffda0ffffffff010000', 'hex')], 'more than 256 MiB'],
  ['an unknown codec', [5, (bytes) => bytes], 'number 5, is unknown'],
])('%s is refused', async (_, codec, message) => {
  expect((await read([batchOf(0, ['a'], { codec })])).damage.message).toContain(message);
});

test('a count that the bytes cannot hold, and an old format, are refused', async () => {
  const [counted, old] = [batchOf(0, ['a']), batchOf(0, ['a'])];
  counted.writeInt32BE(2 ** 31 - 1, 57);
  old[16] = 1;
  expect((await read([sealed(counted)])).damage.message).toContain('do not add up');
  expect((await read([old])).damage.message).toContain('before Kafka 0.11');
});

async function setUp(shape, manner) {
  const kafka = await FakeKafka.open(manner);
  const topic = kafka.createTopic();
  return { kafka, topic, p: await pipelineOn(kafka, `TOPIC '${topic}'`, shape) };
}

test.each([11, 13])(
  'K6: gaps and a batch emptied by compaction raise no alarm and cause no stall, in Fetch v%i',
  async (fetchVersion) => {
    const shape = { columns: 'n INT', select: "METADATA('offset') AS n" };
    const { kafka, topic, p } = await setUp(shape, { fetchVersion, fetchBytes: 1 });
    kafka.produce(
      topic,
      [0, 2, 4].map((delta) => ({ value: '{}', delta })),
      { span: 6 },
    );
    kafka.produce(topic, [], { span: 3 });
    kafka.log(topic).end += 10;
    kafka.produce(topic, ['{}']);
    kafka.produce(topic, [], { span: 2 });
    expect(await p.drain()).toBe(true);
    expect(await p.values()).toEqual([0, 2, 4, 19]);
    expect(await p.partitions()).toMatchObject([{ next_offset: 22, lag: 0 }]);
    expect(p.logs).toHaveLength(1);
  },
);

test('a wrong checksum stops the pipeline after the good messages, and names the way on', async () => {
  const { kafka, topic, p } = await setUp();
  kafka.produce(topic, numbered(0, 2));
  kafka.append(topic, 0, 2, (offset) => batchOf(offset, numbered(2, 4)).fill(0, 70, 71));
  kafka.produce(topic, numbered(4, 6));
  expect(await p.drain()).toBe(false);
  expect(await p.failure()).toContain(`${topic}/0, offset 2: a record batch cannot be read: its checksum is wrong`);
  await p.takeAdvice();
  await p.drain();
  expect(await p.values()).toEqual([0, 1, 4, 5]);
});

test('the worker loads every codec, and a batch of more messages than one scan holds', async () => {
  const { kafka, topic, p } = await setUp();
  for (const [n, codec] of Object.keys(CODECS).entries()) kafka.produce(topic, numbered(n, n + 1), { codec });
  kafka.produce(topic, numbered(8, 140_000));
  expect(await p.drain(), p.logs.join()).toBe(true);
  expect(await p.sql('SELECT count(*) AS n, bool_and(n = rowid) AS is_in_order FROM t')).toEqual([
    { n: 140_000, is_in_order: true },
  ]);
});

test("the broker's time of appending replaces the producer's, and a message may have no time", async () => {
  const { kafka, topic, p } = await setUp({ columns: 'n BIGINT', select: "epoch_ms(METADATA('timestamp')) AS n" });
  kafka.produce(
    topic,
    [5, 6].map((timestamp) => ({ value: '{}', timestamp })),
    { appendTime: 1_700_000_000_123 },
  );
  kafka.produce(
    topic,
    [-1, 1.7e18].map((timestamp) => ({ value: '{}', timestamp })),
  );
  await p.drain();
  expect(await p.values()).toEqual([1_700_000_000_123, 1_700_000_000_123, null]);
  expect(await p.errors()).toMatchObject([{ line: 3, message: expect.stringContaining('beyond the year 9999') }]);
});

test('a backlog in one topic does not starve another, behind a quiet partition', async () => {
  const kafka = await FakeKafka.open({ fetchBytes: 1 });
  const [busy, other] = [kafka.createTopic(2), kafka.createTopic()];
  for (let n = 0; n < 10; n++) kafka.produce(busy, ['{"n":0}'], { partition: 1 });
  for (let n = 0; n < 2; n++) kafka.produce(other, ['{"n":1}']);
  const p = await pipelineOn(kafka, `TOPIC ['${busy}', '${other}']`);
  await p.sql('START PIPELINE p');
  await expect.poll(p.values).toHaveLength(12);
  expect((await p.values()).lastIndexOf(1)).toBeLessThan(5);
});
