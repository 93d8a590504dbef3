import { crc32, deflateRawSync } from 'node:zlib';
import { compress, init } from '@bokuweb/zstd-wasm';
import avsc from 'avsc';
import { compressSync } from 'snappy';

await init();

const SYNC = Buffer.from('0123456789abcdef');

const PACKERS = {
  null: (bytes) => bytes,
  deflate: (bytes) => deflateRawSync(bytes),
  snappy(bytes) {
    const checksum = Buffer.alloc(4);
    checksum.writeUInt32BE(crc32(bytes));
    return Buffer.concat([compressSync(bytes), checksum]);
  },
  zstandard: (bytes) => Buffer.from(compress(bytes, 1)),
};

export const CODECS = Object.keys(PACKERS);

/** Longs as BigInts, which avsc keeps exact. It takes numbers too. */
const exactLong = avsc.types.LongType.__with({
  fromBuffer: (bytes) => bytes.readBigInt64LE(),
  toBuffer: (value) => Buffer.from(BigInt64Array.of(BigInt(value)).buffer),
  fromJSON: BigInt,
  toJSON: Number,
  isValid: (value) => typeof value === 'bigint' || Number.isSafeInteger(value),
  compare: (left, right) => Number(left > right) - Number(left < right),
});

/** avsc's type for a schema. A logical type's values are those of the type under it. */
export const typeOf = (schema, options = {}) =>
  avsc.Type.forSchema(schema, {
    typeHook: (part) => ((part.type ?? part) === 'long' ? exactLong : undefined),
    ...options,
  });

export const long = (value) => exactLong.toBuffer(value);

export const logical = (type, logicalType, more) => ({ type, logicalType, ...more });

/** `recordOf({ id: 'long', note: ['null', 'string'] })` */
export const recordOf = (fields, name = 'R') => ({
  type: 'record',
  name,
  fields: Object.entries(fields).map(([name, type]) => ({ name, type })),
});

export function headerOf(schema, codec = 'null') {
  const metadata = { 'avro.schema': Buffer.from(JSON.stringify(schema)), 'avro.codec': Buffer.from(codec) };
  return Buffer.concat([Buffer.from('Obj\x01'), typeOf({ type: 'map', values: 'bytes' }).toBuffer(metadata), SYNC]);
}

/** A block of bytes that are already packed. */
export const blockOf = (count, packed) => Buffer.concat([long(count), long(packed.length), packed, SYNC]);

/** An object container file of encoded records. A block ends with the record that takes it to `blockBytes`. */
export function containerOf(schema, datums, { codec = 'null', blockBytes = 64_000 } = {}) {
  const pieces = [headerOf(schema, codec)];
  let [first, size] = [0, 0];
  for (const [index, datum] of datums.entries()) {
    size += datum.length;
    if (size < blockBytes && index < datums.length - 1) continue;
    pieces.push(blockOf(index + 1 - first, PACKERS[codec](Buffer.concat(datums.slice(first, index + 1)))));
    [first, size] = [index + 1, 0];
  }
  return Buffer.concat(pieces);
}

/** `writeAvro(schema, [{ id: 1, note: null }], { codec: 'snappy', blockBytes: 1000 })` gives a file's bytes. */
export function writeAvro(schema, records, options) {
  const type = typeOf(schema);
  return containerOf(
    schema,
    records.map((record) => type.toBuffer(record)),
    options,
  );
}
