import {
  BIGINT,
  BLOB,
  BOOLEAN,
  type ColumnType,
  DATE,
  DOUBLE,
  decimalType,
  INTEGER,
  TEXT,
  timestampType,
} from '../../../src/core/column-type.ts';
import { type Vector, widthOf } from '../../../src/core/vector.ts';
import { type ByteWriter, sliceOf } from '../records/byte-writer.ts';
import { Refusal } from './row-format.ts';
import { int32sOf, slicesOf, textIn } from './vectors.ts';

export type WriteRow = (row: number) => void;

/** How an Avro type is written, from a vector of the SQL type that stands for it. */
export interface AvroWriter {
  readonly type: ColumnType;
  bind(vector: Vector, out: ByteWriter): WriteRow;
}

const INT32_MAX = 0x7fffffff;
const TIME: ColumnType = { kind: 'time', sql: 'TIME' };
const infinite = (): Refusal => new Refusal('Avro has no infinite date or time');

const raw = (type: ColumnType, width = widthOf(type)): AvroWriter => ({
  type,
  bind:
    ({ data }, out) =>
    (row) =>
      out.copy(data, row * width, width),
});

const sized = (type: ColumnType): AvroWriter => ({
  type,
  bind(vector, out) {
    const sliceAt = slicesOf(vector);
    return (row) => out.sized(sliceAt(row));
  },
});

const int = (type: ColumnType): AvroWriter => ({
  type,
  bind(vector, out) {
    const values = int32sOf(vector);
    const isDate = type.kind === 'date';
    return (row) => {
      if (isDate && Math.abs(values[row]) === INT32_MAX) throw infinite();
      out.long(values[row], values[row] >> 31);
    };
  },
});

const long = (type: ColumnType): AvroWriter => ({
  type,
  bind(vector, out) {
    const halves = int32sOf(vector);
    const isTimestamp = type.kind === 'timestamp';
    return (row) => {
      const low = halves[row * 2];
      const high = halves[row * 2 + 1];
      if (isTimestamp && (high === INT32_MAX ? low === -1 : high === ~INT32_MAX && low === 1)) throw infinite();
      out.long(low, high);
    };
  },
});

const timeInMillis: AvroWriter = {
  type: TIME,
  bind(vector, out) {
    const halves = int32sOf(vector);
    return (row) => out.varint(Math.floor((halves[row * 2 + 1] * 2 ** 32 + (halves[row * 2] >>> 0)) / 1000));
  },
};

/** DuckDB keeps a UUID as a little-endian integer whose top bit is flipped. */
const uuid: AvroWriter = {
  type: { kind: 'other', sql: 'UUID' },
  bind:
    ({ data }, out) =>
    (row) => {
      const bytes = Buffer.from(data.subarray(row * 16, row * 16 + 16)).reverse();
      bytes[0] ^= 0x80;
      out.sized(sliceOf(bytes.toString('hex').replace(/^(.{8})(.{4})(.{4})(.{4})/, '$1-$2-$3-$4-')));
    },
};

/** By Avro's type, with its logical type after a space. */
export const SCALARS: ReadonlyMap<string, AvroWriter> = new Map([
  ['boolean', raw(BOOLEAN)],
  ['int', int(INTEGER)],
  ['long', long(BIGINT)],
  ['float', raw({ kind: 'float', bits: 32, sql: 'FLOAT' })],
  ['double', raw(DOUBLE)],
  ['string', sized(TEXT)],
  ['bytes', sized(BLOB)],
  ['string uuid', uuid],
  ['int date', int(DATE)],
  ['int time-millis', timeInMillis],
  ['long time-micros', long(TIME)],
  // DuckDB has no zoned type in milliseconds. A plain one is in UTC too.
  ['long timestamp-millis', long(timestampType(3, false))],
  ['long timestamp-micros', long(timestampType(6, true))],
  ['long timestamp-nanos', long(timestampType(9, true))],
  ['long local-timestamp-millis', long(timestampType(3, false))],
  ['long local-timestamp-micros', long(timestampType(6, false))],
  ['long local-timestamp-nanos', long(timestampType(9, false))],
]);

/** Big-endian two's complement, in `size` bytes or else in as few as hold it. */
export function decimalWriter(precision: number, scale: number, size: number | undefined): AvroWriter {
  const type = decimalType(precision, scale);
  const width = widthOf(type);
  return {
    type,
    bind:
      ({ data }, out) =>
      (row) => {
        const start = row * width;
        const sign = data[start + width - 1] & 0x80 ? 0xff : 0;
        let length = width;
        while (length > 1 && data[start + length - 1] === sign && ((data[start + length - 2] ^ sign) & 0x80) === 0)
          length--;
        if (size === undefined) out.varint(length);
        else if (length > size) throw new Refusal(`a decimal does not fit in ${size} bytes`);
        for (let index = (size ?? length) - 1; index >= 0; index--)
          out.byte(index < length ? data[start + index] : sign);
      },
  };
}

export function fixedWriter(size: number): AvroWriter {
  return {
    type: BLOB,
    bind(vector, out) {
      const sliceAt = slicesOf(vector);
      return (row) => {
        const { bytes, start, length } = sliceAt(row);
        if (length !== size) throw new Refusal(`the schema takes ${size} bytes, and not ${length}`);
        out.copy(bytes, start, length);
      };
    },
  };
}

export function enumWriter(symbols: readonly string[]): AvroWriter {
  const indexes = new Map(symbols.map((symbol, index) => [symbol, index]));
  return {
    type: TEXT,
    bind(vector, out) {
      const sliceAt = slicesOf(vector);
      return (row) => {
        const text = textIn(sliceAt(row));
        const index = indexes.get(text);
        if (index === undefined) throw new Refusal(`the schema's enum has no symbol '${text.slice(0, 80)}'`);
        out.varint(index);
      };
    },
  };
}
