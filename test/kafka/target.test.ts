import kafkajs from 'kafkajs';
import { describe, expect, test } from 'vitest';
import { fullClusters } from '../support/kafka.ts';
import { connectedTo, ownTopics, valuesOf } from '../support/kafka-target.ts';

const numbers = (count) => Array.from({ length: count }, (_, n) => ({ n }));

describe.each(fullClusters())('into %s', (_, open) => {
  test('every type is exact in JSON', async () => {
    const kafka = await open();
    const workspace = await connectedTo(kafka);
    const cases = [
      ['$big::BIGINT', '-9223372036854775808'],
      ['$exact::DECIMAL(38,3)', '12345678901234567.890'],
      ['(-0.5)::DECIMAL(3,3)', '-0.500'],
      ['0.1::FLOAT', '0.1'],
      ["['nan'::DOUBLE, 'inf'::DOUBLE, '-inf'::DOUBLE, 1e300, NULL]", '["NaN","Infinity","-Infinity",1e+300,null]'],
      ['$text', '"a\\u0000\\"\\né"'],
      ['$missing', 'null'],
      ['true', 'true'],
      ['$at::TIMESTAMP', '"2024-05-01T10:00:00.123456"'],
      ['$at::TIMESTAMPTZ', '"2024-05-01T10:00:00.123456Z"'],
      ["'2024-05-01 10:00:00.123456789'::TIMESTAMP_NS", '"2024-05-01T10:00:00.123456789"'],
      ['make_date(-43, 3, 15)', '"-000043-03-15"'],
      ['make_timestamp(12345, 1, 2, 3, 4, 5)', '"+012345-01-02T03:04:05"'],
      ["'01:02:03.5'::TIME", '"01:02:03.5"'],
      ["unhex('00ff')", '"AP8="'],
      ["'0a000000-0000-0000-0000-00000000000b'::UUID", '"0a000000-0000-0000-0000-00000000000b"'],
      ['$doc::JSON', '{"a":1.000000000000000000001}'],
      [
        '$nest::STRUCT("it\'s" INT[][], m MAP(INT, DATE), s STRUCT(x INT))',
        '{"it\'s":[[1,null],[],null],"m":{"1":"2024-01-02"},"s":null}',
      ],
    ];
    const record = String.raw`{"big":-9223372036854775808,"exact":12345678901234567.89,"text":"a\u0000\"\né","at":"2024-05-01T12:00:00.123456+02:00",
      "doc":{"a":1.000000000000000000001},"nest":{"it's":[[1,null],[],null],"m":{"1":"2024-01-02"}}}`;
    const select = cases.map(([sql], index) => `${sql} AS "c""${index}"`).join();
    const messages = await workspace.send(await kafka.createTopic(1), [record], select);
    expect(await workspace.errors()).toEqual([]);
    expect(valuesOf(messages)).toEqual([`{${cases.map(([, json], index) => `"c\\"${index}":${json}`)}}`]);
  });

  test('reserved columns give the key, headers, time and partition, and a row that cannot have them is rejected alone', async () => {
    const kafka = await open();
    const workspace = await connectedTo(kafka);
    const topic = await kafka.createTopic(3, undefined, { 'max.message.bytes': '2000', 'retention.ms': '-1' });
    const good = { n: 1, k: 'a', h: { trace: 'é', none: null }, t: '2024-05-01 00:00:00.123', p: 2 };
    const records = [good, { n: 2, p: 3 }, { n: 3, t: '1969-01-01' }, { n: 'x'.repeat(3000) }, { n: 5, p: 0 }];
    const messages = await workspace.send(
      topic,
      records,
      '$n, $k AS _key, $h AS _headers, $t AS _timestamp, $p AS _partition',
    );
    expect(messages).toEqual([
      {
        partition: 0,
        key: null,
        value: Buffer.from('{"n":"5"}'),
        headers: {},
        timestamp: expect.closeTo(Date.now(), -5),
      },
      {
        partition: 2,
        key: Buffer.from('a'),
        value: Buffer.from('{"n":"1"}'),
        headers: good.h,
        timestamp: 1714521600123,
      },
    ]);
    const rejects = await kafka.read(workspace.own.rejects);
    expect(valuesOf(rejects)).toEqual(records.slice(1, 4).map((each) => JSON.stringify(each)));
    expect(rejects.map(({ headers }) => headers)).toMatchObject([
      {
        'penstock.pipeline': 'warehouse.p0',
        'penstock.record_number': '2',
        'penstock.error': expect.stringContaining('no partition 3'),
      },
      { 'penstock.column': '_timestamp' },
      { 'penstock.error': expect.stringContaining('2,000 bytes') },
    ]);
    expect(await workspace.errors()).toHaveLength(3);
  });

  test("keys go where Java's producer sends them, in order, with every compression", async () => {
    const kafka = await open();
    const asJava = kafkajs.Partitioners.DefaultPartitioner();
    const partitionMetadata = numbers(5).map(({ n }) => ({ partitionId: n, leader: 0 }));
    for (const compression of ['none', 'gzip', 'snappy', 'lz4', 'zstd']) {
      const workspace = await connectedTo(kafka, `CONFIG = '{"compression.type": "${compression}", "acks": "all"}'`);
      const records = numbers(6000).map(({ n }) => ({ n, k: `${'é'.repeat(n % 4)}${n % 1013}` }));
      const messages = await workspace.send(
        await kafka.createTopic(5),
        records,
        "$k AS _key, concat($n, repeat(' ', 500)) AS _value",
      );
      const expected = records.map(({ n, k }) => [
        asJava({ partitionMetadata, message: { key: Buffer.from(k) } }),
        k,
        n,
      ]);
      expect(messages.map(({ partition, key, value }) => [partition, String(key), Number(String(value))])).toEqual(
        expected.sort(([left], [right]) => left - right),
      );
    }
  });

  test("two blocks into a compacted topic keep their records' order, and a row with no key is rejected", async () => {
    const kafka = await open();
    const workspace = await connectedTo(kafka);
    const messages = await workspace.send(
      await kafka.createTopic(1, undefined, { 'cleanup.policy': 'compact' }),
      [{ id: 7, n: 1 }, { id: 7 }, { n: 2 }, { id: 7, n: 3 }],
      'INTO @ SELECT $id::INT AS _key, $n::INT AS n WHERE $n IS NOT NULL INTO @ SELECT $id AS _key, NULL AS _value WHERE $n IS NULL',
    );
    expect(messages.map(({ key, value }) => `${key} ${value}`)).toEqual(['7 {"n":1}', '7 null', '7 {"n":3}']);
    expect(await workspace.errors()).toMatchObject([{ line: 3, column: '_key' }]);
  });

  test('rows with no key are spread, and a rejected record that is too large is cut', async () => {
    const kafka = await open();
    const workspace = await connectedTo(kafka);
    const records = [...numbers(30_000), { n: 'x'.repeat(1_100_000) }];
    const messages = await workspace.send(await kafka.createTopic(3), records, '$n');
    expect(messages).toHaveLength(30_000);
    expect(new Set(messages.map(({ partition }) => partition)).size).toBe(3);
    const [{ value, headers }] = await kafka.read(workspace.own.rejects);
    expect([value.length > 1_000_000, headers['penstock.original_bytes']]).toEqual([true, '1100008']);
  });

  test("a pipeline finds its position past another's open transaction, and takes no aborted or later-version one", async () => {
    const kafka = await open();
    const workspace = await connectedTo(kafka);
    const { state } = workspace.own;
    const topic = await kafka.createTopic(1);
    await workspace.send(topic, numbers(2), '$n');
    const key = '["k","warehouse.p0","record"]';
    await (await kafka.transaction(state, [{ key, value: '{"version":2}' }])).abort();
    const other = await kafka.transaction(state, [{ key: '["k","warehouse.other","record"]', value: '{}' }]);
    for (const name of ['b', 'c']) {
      workspace.writeOld(`p0/${name}.json`, `{"n":"${name}"}\n`);
      expect(await workspace.run('START PIPELINE p0')).toBe(true);
    }
    await other.abort();
    expect(valuesOf(await kafka.read(topic)).map((value) => JSON.parse(value).n)).toEqual(['0', '1', 'b', 'c']);
    await kafka.produce(state, [{ key, value: '{"version":2}' }]);
    await expect(workspace.sql('DROP PIPELINE p0')).rejects.toThrow('has format version 2');
  });

  test('mistakes are named, and create no topic', async () => {
    const kafka = await open();
    const workspace = await connectedTo(kafka);
    const topic = await kafka.createTopic(1);
    for (const [blocks, message] of [
      [`INTO k."${topic}x" SELECT $n`, `no topic ${topic}x. Did you mean ${topic}?`],
      ['INTO k.a.b SELECT $n', 'k."a.b"'],
      [`INTO k."${workspace.own.state}" SELECT $n`, 'takes no rows'],
      ['$n ON DUPLICATE KEY UPDATE n = 1', 'can only be appended to'],
      ['$n, $n AS _value', 'n cannot be given with it'],
    ])
      await expect(workspace.send(topic, numbers(1), blocks)).rejects.toThrow(message);

    const own = ownTopics(kafka);
    await kafka.createTopic(1, own.state, { 'cleanup.policy': 'compact,delete' });
    await expect((await connectedTo(kafka, '', own)).send(topic, numbers(1), '$n')).rejects.toThrow(
      "must be 'compact'",
    );
    for (const [options, message] of [
      [`CONFIG = '{"acks": 1}'`, 'the setting acks'],
      [`CONFIG = '{"group.id": "g"}'`, 'the setting group.id'],
      ["FORMAT = 'avro'", 'SCHEMA_REGISTRY_URL'],
      ["SCHEMA_FROM = 'subject'", "needs FORMAT = 'avro'"],
    ])
      await expect(connectedTo(kafka, options).then((each) => each.send(topic, numbers(1), '$n'))).rejects.toThrow(
        message,
      );
    expect(await kafka.read(topic)).toEqual([]);
  });
});
