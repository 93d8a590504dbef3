import { rmSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { fullClusters, numbered, pipelineOn } from '../support/kafka.ts';

describe.each(fullClusters())('on %s', (_, open) => {
  async function setUp(options = '', shape = undefined) {
    const kafka = await open();
    const topic = await kafka.createTopic(1);
    return { kafka, topic, p: await pipelineOn(kafka, `TOPIC '${topic}' ${options}`, shape) };
  }

  test('K3: an offset out of range is never reset in silence, and skipping is recorded', async () => {
    const { kafka, topic, p } = await setUp();
    await kafka.produce(topic, numbered(0, 5));
    await p.drain();
    await kafka.produce(topic, numbered(5, 10));
    await kafka.deleteBefore(topic, 8);
    expect(await p.drain()).toBe(false);
    expect(await p.failure()).toContain(`Offsets 5 to 7 of ${topic}/0 were deleted`);
    await p.takeAdvice();
    expect(await p.drain()).toBe(true);
    expect(await p.values()).toEqual([0, 1, 2, 3, 4, 8, 9]);
    expect(
      await p.sql(
        'SELECT event_type, source_name, old_offset, new_offset FROM sys.pipeline_events WHERE new_offset IS NOT NULL',
      ),
    ).toEqual([{ event_type: 'SET OFFSETS', source_name: `${topic}/0`, old_offset: 5, new_offset: 8 }]);
  });

  test.each(['stopped', 'running'])(
    'K4: a topic that is recreated while its pipeline is %s stops it',
    async (state) => {
      const { kafka, topic, p } = await setUp();
      await kafka.produce(topic, numbered(0, 5));
      await p.sql('START PIPELINE p', { untilIdle: state === 'stopped' });
      await expect.poll(p.values).toHaveLength(5);
      await kafka.deleteTopic(topic);
      await kafka.createTopic(1, topic);
      await kafka.produce(topic, numbered(10, 18));
      if (state === 'stopped') await p.drain();
      await expect.poll(p.failure).toContain(`Topic ${topic} was deleted and created again`);
      expect(await p.values()).toHaveLength(5);
      await p.takeAdvice();
      expect(await p.drain()).toBe(true);
      expect(await p.values()).toEqual([0, 1, 2, 3, 4, 10, 11, 12, 13, 14, 15, 16, 17]);
    },
  );

  test('K5: one record in one transaction is one row, with no lag, and the run ends', async () => {
    const { kafka, topic, p } = await setUp();
    await (await kafka.transaction(topic, numbered(0, 1))).commit();
    expect(await p.drain()).toBe(true);
    expect(await p.values()).toEqual([0]);
    expect(await p.partitions()).toEqual([{ partition_id: 0, next_offset: 2, end_offset: 2, lag: 0 }]);
    expect(p.logs.at(-1)).toContain('1 partition, lag 0');
  });

  test.each([
    ['read_committed', [2], [2, 3, 4, 5]],
    ['read_uncommitted', [0, 1, 2, 3, 4], [0, 1, 2, 3, 4, 5]],
  ])('%s, with an aborted key of four zero bytes, and an open transaction', async (level, early, late) => {
    const { kafka, topic, p } = await setUp(`ISOLATION_LEVEL '${level}'`);
    const aborted = await kafka.transaction(topic, [{ key: Buffer.alloc(4), value: '{"n":0}' }, '{"n":1}']);
    await (await kafka.transaction(topic, ['{"n":2}'])).commit();
    await aborted.abort();
    const open = await kafka.transaction(topic, ['{"n":3}']);
    await kafka.produce(topic, ['{"n":4}']);
    await p.drain();
    expect(await p.values()).toEqual(early);
    await open.commit();
    await kafka.produce(topic, ['{"n":5}']);
    await p.sql('START PIPELINE p');
    await expect.poll(p.values).toEqual(late);
  });

  test('K7: a tombstone is a counted skip, and differs from an empty value', async () => {
    const { kafka, topic, p } = await setUp('', {
      columns: 'k VARCHAR, v VARCHAR',
      format: 'csv',
      select: "METADATA('key') AS k, $0 AS v",
    });
    await kafka.produce(
      topic,
      ['a', null, ''].map((value) => ({ key: 'k', value })),
    );
    await p.drain();
    expect(await p.rows()).toEqual([
      ['k', 'a'],
      ['k', ''],
    ]);
    expect(await p.status()).toMatchObject({ records_loaded: 2, records_filtered: 1, records_failed: 0 });
  });

  test('K8: latest is resolved once, and a new partition starts at its beginning', async () => {
    const { kafka, topic, p } = await setUp("AUTO_OFFSET_RESET 'latest' REFRESH_SECONDS 0.1");
    await kafka.produce(topic, numbered(0, 3));
    await p.drain();
    await kafka.produce(topic, numbered(3, 4));
    await kafka.growTopic(topic, 2);
    await kafka.produce(topic, numbered(4, 5), { partition: 1 });
    await p.reopen(() => rmSync(p.path('data/state'), { recursive: true }));
    await p.sql(`CREATE PIPELINE p SOURCE KAFKA BOOTSTRAP_SERVERS '${kafka.servers}' TOPIC '${topic}' AUTO_OFFSET_RESET 'latest'
      REFRESH_SECONDS 0.1 EXTRACT FORMAT json INTO t SELECT $n; START PIPELINE p`);
    await expect.poll(p.sorted).toEqual([3, 4]);
    await kafka.growTopic(topic, 3);
    await kafka.produce(topic, numbered(5, 6), { partition: 2 });
    await expect.poll(p.sorted).toEqual([3, 4, 5]);
  });

  test('a pattern picks up topics that appear later', async () => {
    const kafka = await open();
    const stem = `penstock-${Date.now()}`;
    const p = await pipelineOn(kafka, `TOPIC_PATTERN '${stem}-[ab]' REFRESH_SECONDS 0.1`, {
      columns: 'topic VARCHAR',
      select: "METADATA('topic') AS topic",
    });
    await p.sql('START PIPELINE p');
    await expect.poll(() => p.logs).toContain('p: no topic matches TOPIC_PATTERN');
    for (const end of ['ab', 'a', 'b']) await kafka.produce(await kafka.createTopic(1, `${stem}-${end}`), ['{}']);
    await expect.poll(p.sorted).toEqual([`${stem}-a`, `${stem}-b`]);
  });

  test('a misspelt topic is named, and is not created', async () => {
    const { kafka, topic } = await setUp();
    const p = await pipelineOn(kafka, `TOPIC ['${topic}', '${topic}x']`);
    for (let run = 0; run < 2; run++) expect(await p.drain()).toBe(false);
    expect(await p.failure()).toContain(`has no topic ${topic}x. Did you mean ${topic}?`);
  });

  const HOUR = 3_600_000;
  const noon = Math.floor(Date.now() / HOUR) * HOUR - 12 * HOUR;
  const hour = (n) => new Date(noon + n * HOUR).toISOString();
  const hourly = numbered(0, 8).map((value, n) => ({ value, timestamp: noon + n * HOUR }));

  test.each([
    ['offsets', `START_OFFSETS '{"0": 2}' END_OFFSETS '{"0": 5}'`, [2, 3, 4]],
    ['timestamps', `START_TIMESTAMP '${hour(1.5)}' END_TIMESTAMP '${hour(4)}'`, [2, 3]],
    ['a timestamp and a time to come', `START_TIMESTAMP '${hour(6)}' END_TIMESTAMP '${hour(99)}'`, [6, 7]],
  ])('a replay between %s is a batch', async (_, options, expected) => {
    const { kafka, topic, p } = await setUp(options);
    await kafka.produce(topic, hourly);
    for (let run = 0; run < 2; run++) expect(await p.run('START PIPELINE p')).toBe(true);
    expect(await p.values()).toEqual(expected);
    expect(await p.sql('SHOW PIPELINES')).toMatchObject([{ loading_mode: 'BATCH', status: 'COMPLETED' }]);
  });

  test('SET OFFSETS rewinds and skips a running pipeline, and the group follows', async () => {
    const group = `group-${Date.now()}`;
    const { kafka, topic, p } = await setUp(`GROUP_ID '${group}'`);
    await kafka.produce(topic, hourly);
    await p.sql('START PIPELINE p');
    await expect.poll(() => kafka.groupOffset(group, topic)).toBe(8);
    await p.sql(`ALTER PIPELINE p SET OFFSETS TIMESTAMP '${hour(6)}'`);
    await expect.poll(p.values).toEqual([0, 1, 2, 3, 4, 5, 6, 7, 6, 7]);
    await expect(p.sql(`ALTER PIPELINE p SET OFFSETS '{"0": 9}'`)).rejects.toThrow('can be read from 0 to 8');
    expect(await p.status()).toMatchObject({ status: 'RUNNING' });
    await p.sql('STOP PIPELINE p');
    await kafka.produce(topic, numbered(8, 10));
    await p.sql('ALTER PIPELINE p SET OFFSETS LATEST');
    await p.drain();
    expect(await p.values()).toHaveLength(10);
    expect(await kafka.groupOffset(group, topic)).toBe(10);
    expect(await p.column('SELECT new_offset FROM sys.pipeline_events WHERE new_offset IS NOT NULL')).toEqual([6, 10]);
  });

  test('METADATA gives topic, partition, offset, timestamp, key and headers', async () => {
    const keys = ['topic', 'partition', 'offset', 'timestamp', 'key', 'key_hex', 'headers'];
    const { kafka, topic, p } = await setUp('', {
      columns: 'a VARCHAR, b INT, c BIGINT, d TIMESTAMP, e VARCHAR, f VARCHAR, g JSON, h VARCHAR',
      select: [...keys.map((key) => `METADATA('${key}')`), "METADATA('header', 'Trace')"]
        .map((item, at) => `${item} AS ${'abcdefgh'[at]}`)
        .join(),
    });
    await kafka.growTopic(topic, 2);
    const key = 'a key that is long, é';
    const messages = [
      { value: '{}', timestamp: noon + 123, key, headers: { Trace: ['first', 'last'], 'b"': '' } },
      { value: '{}', timestamp: noon - 40 * HOUR },
      { value: '{}', timestamp: noon, key: Buffer.from([0xff]) },
    ];
    await kafka.produce(topic, messages, { partition: 1 });
    await p.drain();
    expect((await p.sql('SELECT * REPLACE (epoch_ms(d) AS d, g::VARCHAR AS g) FROM t')).map(Object.values)).toEqual([
      [
        topic,
        1,
        0,
        noon + 123,
        key,
        Buffer.from(key).toString('hex'),
        '{"Trace":"first","Trace":"last","b\\"":""}',
        'last',
      ],
      [topic, 1, 1, noon - 40 * HOUR, null, null, '{}', null],
    ]);
    expect(await p.errors()).toMatchObject([{ line: 2, message: expect.stringContaining("METADATA('key_hex')") }]);
  });
});
