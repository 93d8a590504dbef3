import { expect, test } from 'vitest';
import { definition, pipelineOn } from '../support/kafka.ts';
import { FakeKafka } from '../support/kafka-fake.ts';
import { Workspace } from '../support/workspace.ts';

const nowhere = { servers: '127.0.0.1:1' };

test('a mistake in a definition is refused, with no broker asked', async () => {
  const workspace = await Workspace.open();
  const mistakes = [
    ['', 'json', 'either TOPIC or TOPIC_PATTERN'],
    ["TOPIC 'logs.*'", 'json', 'use TOPIC_PATTERN'],
    ["TOPIC_PATTERN 'a)|(b'", 'json', 'TOPIC_PATTERN: Invalid regular expression'],
    ["TOPIC 'a' START_TIMESTAMP '2024-02-30'", 'json', 'START_TIMESTAMP takes a time'],
    ["TOPIC 'a' START_TIMESTAMP '2024-02-03' AUTO_OFFSET_RESET 'latest'", 'json', 'cannot be given with'],
    [`TOPIC 'a' END_OFFSETS '{"0": -1}'`, 'json', 'END_OFFSETS takes'],
    [`TOPIC 'a' CONFIG '{"value.deserializer": "x"}'`, 'json', 'value.deserializer, which Penstock does not implement'],
    [`TOPIC 'a' CONFIG '{"ssl.truststore.location": "x"}'`, 'json', 'Give PEM files'],
    [`TOPIC 'a' CONFIG '{"auto.offset.reset": "none"}'`, 'json', 'takes earliest or latest'],
    [`TOPIC 'a' GROUP_ID 'x' CONFIG '{"group.id": "y"}'`, 'json', 'GROUP_ID is given twice'],
    ["TOPIC 'a' SECURITY_PROTOCOL 'ssl' SASL_USERNAME 'me'", 'json', 'SASL_USERNAME has no use'],
    ["TOPIC 'a' SASL_USERNAME 'me'", 'json', 'SASL needs'],
    ["TOPIC 'a'", 'csv HEADER', 'a message is one record'],
    ["TOPIC 'a'", 'json UNWRAP_ARRAY', 'a message is one record'],
    ["TOPIC 'a'", 'avro', 'either SCHEMA or SCHEMA_REGISTRY_URL'],
    ["TOPIC 'a'", `avro SCHEMA '"integer"'`, 'SCHEMA is not an Avro schema'],
  ];
  for (const [source, format, message] of mistakes)
    await expect(workspace.sql(definition(nowhere, source, { format }))).rejects.toThrow(message);
  const ending = definition(nowhere, "TOPIC 'a' END_OFFSETS 'latest'").replace('PIPELINE', 'CONTINUOUS PIPELINE');
  await expect(workspace.sql(ending)).rejects.toThrow('is not CONTINUOUS');
  const files = (format) =>
    `CREATE PIPELINE f SOURCE FILESYSTEM PREFIX 'in' EXTRACT FORMAT ${format} INTO t SELECT $n;`;
  await expect(workspace.sql(`${files('json')} ALTER PIPELINE f SET OFFSETS LATEST`)).rejects.toThrow(
    'have no offsets',
  );
  const replacing = definition(nowhere, "TOPIC 'a'").replace('PIPELINE p', 'OR REPLACE PIPELINE f');
  await expect(workspace.sql(replacing)).rejects.toThrow('Run DROP PIPELINE f first');
});

test('SET OFFSETS refuses what it cannot place, and then moves nothing', async () => {
  const kafka = await FakeKafka.open();
  const p = await pipelineOn(kafka, `TOPIC '${kafka.createTopic(1, 'a')}, ${kafka.createTopic(1, 'b')}'`);
  await expect(p.sql(`ALTER PIPELINE p SET OFFSETS '{"a/1": 0}'`)).rejects.toThrow('not a partition of this pipeline');
  await expect(p.sql(`ALTER PIPELINE p SET OFFSETS '{"0": 0}'`)).rejects.toThrow('Write it as "topic/0"');
  await expect(p.sql('ALTER PIPELINE p SET OFFSETS FIRST')).rejects.toThrow('Expected EARLIEST, LATEST');
  expect(await p.sql('FROM sys.pipeline_events WHERE new_offset IS NOT NULL')).toEqual([]);
});
