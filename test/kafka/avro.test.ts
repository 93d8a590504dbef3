import { once } from 'node:events';
import { createServer } from 'node:http';
import avsc from 'avsc';
import { expect, onTestFinished, test } from 'vitest';
import { logical, recordOf } from '../avro/write.ts';
import { pipelineOn } from '../support/kafka.ts';
import { varint } from '../support/kafka-batches.ts';
import { FakeKafka } from '../support/kafka-fake.ts';

const encode = (schema, value) => avsc.Type.forSchema(schema).toBuffer(value);
const framed = (id, bytes) => Buffer.concat([Buffer.from([0, 0, 0, 0, id]), bytes]);

async function setUp(format, columns, select) {
  const kafka = await FakeKafka.open();
  const topic = kafka.createTopic();
  const p = await pipelineOn(kafka, `TOPIC '${topic}'`, { format: `avro ${format}`, columns, select });
  return { p, produce: (messages) => kafka.produce(topic, messages) };
}

/** A registry that answers from `paths`, or with `status` while that is set. */
async function openRegistry(paths, authorization) {
  const registry = { status: undefined, asked: [] };
  const server = createServer(({ url, headers }, response) => {
    const found = paths[url.split('?')[0]];
    const status = registry.status ?? (headers.authorization !== authorization ? 401 : found ? 200 : 404);
    registry.asked.push(url);
    if (status === 0) return response.destroy();
    const body =
      status === 200
        ? { ...found, schema: JSON.stringify(found.schema) }
        : { error_code: url.startsWith('/schemas/') && status === 404 ? 40403 : status };
    response.writeHead(status).end(JSON.stringify(body));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close());
  return Object.assign(registry, { host: `127.0.0.1:${server.address().port}` });
}

test('logical types apply, under an inline schema', async () => {
  const schema = recordOf({
    id: 'long',
    day: logical('int', 'date'),
    stamp: ['null', logical('long', 'timestamp-micros')],
    clock: logical('int', 'time-millis'),
    price: logical('bytes', 'decimal', { precision: 25, scale: 3 }),
    small: logical('fixed', 'decimal', { name: 'Small', size: 1, precision: 2, scale: 2 }),
    again: 'Small',
    odd: logical('string', 'date'),
  });
  const { p, produce } = await setUp(
    `SCHEMA '${JSON.stringify(schema)}'`,
    'id BIGINT, day DATE, stamp TIMESTAMP, clock TIME, price DECIMAL(25,3), small DECIMAL(3,2), again DECIMAL(3,2), odd VARCHAR',
    '$id, $day, $stamp, $clock, $price, $small, $again, $odd',
  );
  const price = Buffer.from('00ab54a98ceb1f0ad3', 'hex');
  const numbers = [-(2n ** 52n) - 1n, 19_000, 1, -1, 3_723_004, price.length].map(varint);
  produce([Buffer.concat([...numbers, price, Buffer.from([0xfb, 1]), encode('string', 'x')])]);
  await p.drain();
  expect((await p.sql('SELECT COLUMNS(*)::VARCHAR FROM t')).map(Object.values)).toEqual([
    [
      '-4503599627370497',
      '2022-01-08',
      '1969-12-31 23:59:59.999999',
      '01:02:03.004',
      '12345678901234567.891',
      '-0.05',
      '0.01',
      'x',
    ],
  ]);
});

test('bytes arrive exactly or reject their record, unless they are not selected', async () => {
  const schema = recordOf({ n: 'int', raw: 'bytes' });
  const messages = [Buffer.from('é'), Buffer.from([0xff])].map((raw, n) => encode(schema, { n, raw }));
  const loaded = async (option, select) => {
    const { p, produce } = await setUp(`SCHEMA '${JSON.stringify(schema)}' ${option}`, 'n INT, raw BLOB', select);
    produce([...messages, null, Buffer.concat([messages[0], Buffer.from([0])])]);
    await p.drain();
    return [await p.column('SELECT hex(raw) FROM t'), await p.column('SELECT hex(raw_bytes) FROM sys.pipeline_errors')];
  };
  expect(await loaded('', '$n, $raw')).toEqual([['C3A9', 'FF'], ['0004C3A900']]);
  expect(await loaded('', '$n, lower($raw) AS raw')).toEqual([['C3A9'], ['0202FF', '0004C3A900']]);
  expect(await loaded("BYTES_AS 'hex'", '$n, unhex($raw) AS raw')).toEqual([['C3A9', 'FF'], ['0004C3A900']]);
  expect(await loaded('', '$n')).toEqual([[null, null], ['0004C3A900']]);
});

const FIRST = recordOf({ n: 'int' });
const SECOND = recordOf({ note: 'string', n: 'long' });

test("K9: each message is read with its writer's schema, and an outage of the registry rejects nothing", async () => {
  const registry = await openRegistry({ '/schemas/ids/1': { schema: FIRST }, '/schemas/ids/2': { schema: SECOND } });
  const { p, produce } = await setUp(
    `SCHEMA_REGISTRY_URL 'http://${registry.host}'`,
    'n INT, note VARCHAR',
    '$n, $note',
  );
  produce([framed(1, encode(FIRST, { n: 1 }))]);
  await p.sql('START PIPELINE p');
  await expect.poll(p.rows).toHaveLength(1);
  registry.status = 503;
  produce([framed(2, encode(SECOND, { note: 'two', n: 2 })), framed(1, encode(FIRST, { n: 3 }))]);
  await expect.poll(p.failure).toBe(`Retrying: the schema registry at http://${registry.host} answered 503`);
  registry.status = 0;
  await expect.poll(p.failure).toContain('cannot be reached');
  registry.status = undefined;
  await expect.poll(p.rows).toEqual([
    [1, null],
    [2, 'two'],
    [3, null],
  ]);
  expect(await p.errors()).toEqual([]);
});

test('references are followed, and a message with no usable schema is rejected', async () => {
  const inner = recordOf({ n: 'int' }, 'a.Inner');
  const registry = await openRegistry({
    '/schemas/ids/1': {
      schema: recordOf({ inner: 'a.Inner' }),
      references: [{ name: 'a.Inner', subject: 'in/ner', version: 4 }],
    },
    '/subjects/in%2Fner/versions/4': { schema: inner },
    '/schemas/ids/2': { schema: 'message M {}', schemaType: 'PROTOBUF' },
  });
  const { p, produce } = await setUp(`SCHEMA_REGISTRY_URL 'http://${registry.host}/'`, 'n INT', '$inner.n AS n');
  produce([1, 2, 3, 1].map((id) => framed(id, varint(5))).concat('{"n":1}'));
  expect(await p.drain()).toBe(true);
  expect(await p.values()).toEqual([5, 5]);
  expect((await p.errors()).map(({ message }) => message.split(': ')[1])).toEqual([
    'schema 2 is PROTOBUF, and not Avro',
    'the registry has no schema 3',
    'it does not start with a zero byte and a schema id',
  ]);
  expect(registry.asked).toHaveLength(4);
});

test.each([
  ['me:right%21@HOST', undefined],
  ['me:hunter2@HOST', 'refused the credentials (401)'],
  ['me:right%21@HOST/wrong', 'Check SCHEMA_REGISTRY_URL'],
])('the registry at %s', async (address, problem) => {
  const registry = await openRegistry({ '/schemas/ids/1': { schema: FIRST } }, `Basic ${btoa('me:right!')}`);
  const { p, produce } = await setUp(
    `SCHEMA_REGISTRY_URL 'http://${address.replace('HOST', registry.host)}'`,
    'n INT',
    '$n',
  );
  produce([framed(1, varint(5))]);
  expect(await p.drain()).toBe(!problem);
  expect(p.logs.join()).toContain(problem ?? '1 record loaded');
  expect(p.logs.join()).not.toMatch(/hunter2|right/);
  expect(await p.errors()).toEqual([]);
});
