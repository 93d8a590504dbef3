import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import avsc from 'avsc';
import fc from 'fast-check';
import { expect, onTestFinished, test } from 'vitest';
import { ByteWriter, varintSize } from '../../connectors/kafka/records/byte-writer.ts';
import { varint } from '../support/kafka-batches.ts';
import { FakeKafka } from '../support/kafka-fake.ts';
import { connectedTo } from '../support/kafka-target.ts';

const exactLong = avsc.types.LongType.__with({
  fromBuffer: (bytes) => bytes.readBigInt64LE(),
  toBuffer: (value) => Buffer.from(BigInt64Array.of(value).buffer),
  fromJSON: BigInt,
  toJSON: Number,
  isValid: (value) => typeof value === 'bigint',
  compare: () => 0,
});

/** A cluster with topic `t`, and a registry of its subject. */
async function avroRig(options = '', ...schemas) {
  const registry = { schemas, status: 200 };
  const server = createServer(async (request, response) => {
    if (request.method === 'POST') schemas.push(JSON.parse((await json(request)).schema));
    const isKnown = schemas.length > 0 && request.url.startsWith('/subjects/t-value/versions');
    const found = { id: schemas.length + 300, schema: JSON.stringify(schemas.at(-1)), message: 'it is incompatible' };
    response.writeHead(isKnown ? registry.status : 404).end(JSON.stringify(isKnown ? found : { error_code: 40401 }));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  const kafka = await FakeKafka.open();
  const url = `http://127.0.0.1:${server.address().port}`;
  const workspace = await connectedTo(kafka, `FORMAT = 'avro' SCHEMA_REGISTRY_URL = '${url}' ${options}`);
  kafka.createTopic(1, 't');
  const decode = ({ value }) => {
    const typeHook = (schema) => ((schema.type ?? schema) === 'long' ? exactLong : undefined);
    expect(value[0]).toBe(0);
    return avsc.Type.forSchema(schemas[value.readInt32BE(1) - 301], { typeHook }).fromBuffer(value.subarray(5));
  };
  return { registry, workspace, send: async (...parts) => (await workspace.send('t', ...parts)).map(decode) };
}

const hex = (text) => Buffer.from(text, 'hex');

test('varints are exact over 64 bits', () => {
  const property = fc.property(
    fc.bigInt(-(2n ** 63n), 2n ** 63n - 1n),
    fc.integer({ min: 12, max: 63 }),
    (wide, shift) => {
      const out = new ByteWriter();
      const narrow = wide >> BigInt(shift);
      out.long(Number(BigInt.asIntN(32, wide)), Number(wide >> 32n));
      out.varint(Number(narrow));
      expect(Buffer.from(out.bytes.subarray(0, out.length))).toEqual(Buffer.concat([varint(wide), varint(narrow)]));
      expect(varintSize(Number(narrow))).toBe(varint(narrow).length);
    },
  );
  fc.assert(property, { seed: 6, numRuns: 2000 });
});

test("a schema is made from the columns' types, and every value is exact", async () => {
  const { registry, workspace, send } = await avroRig();
  const decimal = (precision, scale) => ({ type: 'bytes', logicalType: 'decimal', precision, scale });
  const logical = (type, logicalType) => ({ type, logicalType });
  const uuid = 'fa000000-0000-0000-0000-00000000000b';
  const cases = [
    ['$big::BIGINT', 'long', -9223372036854775807n],
    ['(-3)::TINYINT', 'int', -3],
    ['4294967295::UINTEGER', 'long', 4294967295n],
    ['18446744073709551615::UBIGINT', decimal(20, 0), hex('00ffffffffffffffff')],
    ['(-1.28)::DECIMAL(4,2)', decimal(4, 2), hex('80')],
    ['(-1.29)::DECIMAL(12,2)', decimal(12, 2), hex('ff7f')],
    ['0.5::FLOAT', 'float', 0.5],
    ["'nan'::DOUBLE", 'double', Number.NaN],
    ['true', 'boolean', true],
    ["'é, and more than twelve bytes'", 'string', 'é, and more than twelve bytes'],
    ['$missing', 'string', null],
    ["unhex('00ff')", 'bytes', hex('00ff')],
    [`'${uuid}'::UUID`, logical('string', 'uuid'), uuid],
    ['$day::DATE', logical('int', 'date'), -1],
    ["'00:00:01.5'::TIME", logical('long', 'time-micros'), 1500000n],
    ["'1970-01-01 01:00:01+01:00'::TIMESTAMPTZ", logical('long', 'timestamp-micros'), 1000000n],
    ["'2024-05-01 00:00:00.123456789'::TIMESTAMP_NS", logical('long', 'local-timestamp-nanos'), 1714521600123456789n],
    ['$doc::JSON', 'string', '{"a":"b"}'],
    ['$nest::STRUCT("a" INT[][], "m" MAP(INT, TEXT))', expect.anything(), { a: [[1, null], [], null], m: { 1: 'x' } }],
  ];
  const record =
    '{"big":-9223372036854775807,"day":"1969-12-31","doc":{"a":"b"},"nest":{"a":[[1,null],[],null],"m":{"1":"x"}}}';
  const select = cases.map(([sql], index) => `${sql} AS c${index}`).join();
  const rows = await send([record, '{"day":"infinity"}'], select);
  expect(rows.map(Object.values)).toEqual([cases.map(([, , value]) => value)]);
  expect(registry.schemas[0].fields.map(({ type }) => type)).toEqual(cases.map(([, type]) => ['null', type]));
  expect(await workspace.errors()).toMatchObject([{ line: 2, column: 'c13' }]);

  await expect(send([record], '$big AS "a b"')).rejects.toThrow("'a b' cannot name a field");
  registry.status = 409;
  await expect(send([record], '$big')).rejects.toThrow(
    'refused the schema for subject t-value (409): it is incompatible',
  );
});

test("by the subject's schema, values are converted to its types, and what does not fit is rejected", async () => {
  const { registry, workspace, send } = await avroRig("SCHEMA_FROM = 'subject'");
  await expect(send([], '$id')).rejects.toThrow('no subject t-value');
  const fields = [
    { name: 'id', type: 'long' },
    { name: 'state', type: { type: 'enum', name: 'State', symbols: ['NEW', 'PAID'] }, default: 'NEW' },
    {
      name: 'total',
      type: [{ type: 'fixed', name: 'Money', size: 3, logicalType: 'decimal', precision: 6, scale: 2 }, 'null'],
    },
    { name: 'at', type: { type: 'long', logicalType: 'timestamp-millis' }, default: 0 },
    { name: 'region', type: 'string', default: 'north' },
    { name: 'either', type: ['int', 'string'], default: 4 },
    { name: 'note', type: ['string', 'null'] },
  ];
  registry.schemas.push({ type: 'record', name: 'Order', fields });
  const good = { id: '9007199254740993', state: 'PAID', total: -0.01, at: '1970-01-01T01:00:02+01:00' };
  const records = [good, { ...good, id: null }, { ...good, state: 'LOST' }, { ...good, id: 1.5 }];
  expect(await send(records, '$state, $id, $total, $at, $id AS _key')).toEqual([
    { id: 9007199254740993n, state: 'PAID', total: hex('ffffff'), at: 2000n, region: 'north', either: 4, note: null },
  ]);
  expect((await workspace.errors()).map(({ line, column }) => `${line} ${column}`)).toEqual([
    '2 id',
    '3 state',
    '4 id',
  ]);
  await expect(send(records, '$id, $stat')).rejects.toThrow('Did you mean state?');
  await expect(send(records, '$state')).rejects.toThrow('Field id of subject t-value has no default');
});
