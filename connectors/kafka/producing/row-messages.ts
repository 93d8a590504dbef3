import { INTEGER, isNested, mapType, NULL_TYPE, TEXT, timestampType } from '../../../src/core/column-type.ts';
import { Failure } from '../../../src/core/errors.ts';
import { ROW_NUMBER, type SqlEngine } from '../../../src/core/sql-engine.ts';
import { quoteName } from '../../../src/core/sql-text.ts';
import type { TableColumn, TableRows } from '../../../src/core/target.ts';
import type { Vector } from '../../../src/core/vector.ts';
import { jsonOf, textOf } from '../encode/json.ts';
import { type Column, Refusal, type RowFormat, type ValueEncoder } from '../encode/row-format.ts';
import { childrenOf, int32sOf, isNull, slicesOf } from '../encode/vectors.ts';
import { type Message, NO_HEADERS } from '../records/batch-builder.ts';
import { ByteWriter, NULL_SLICE, type Slice } from '../records/byte-writer.ts';

export interface RowMessage extends Message {
  partition: number | undefined;
}

export interface MessageChunk {
  readonly rowNumbers: Int32Array;
  /** Throws a `Refusal`. The message holds until the next call. */
  messageAt(index: number): RowMessage;
}

export interface MessagePlan {
  /** What to select from the rows, for `bind`. */
  readonly select: string;
  bind(vectors: readonly Vector[], count: number): MessageChunk;
}

/** A key and a value have the types that the SELECT gives them. */
const RESERVED_TYPES = {
  _key: NULL_TYPE,
  _value: NULL_TYPE,
  _headers: mapType(TEXT, TEXT),
  _timestamp: timestampType(3, false),
  _partition: INTEGER,
};

export const RESERVED_COLUMNS: readonly TableColumn[] = Object.entries(RESERVED_TYPES).map(([name, type]) => ({
  name,
  type,
  nullable: true,
  hasDefault: false,
  generated: false,
}));

/** The high half of the first millisecond count that a number may not hold. */
const UNSAFE_HIGH = 2 ** 21;

export async function planMessages(rows: TableRows, engine: SqlEngine, format: RowFormat): Promise<MessagePlan> {
  const [, ...types] = await engine.describe(rows.query);
  const columns = rows.columns.map((name, index): Column => ({ name, type: types[index] }));
  const fields = columns.filter(({ name }) => !Object.hasOwn(RESERVED_TYPES, name));
  const [key, value, headers, timestamp, partition] = Object.keys(RESERVED_TYPES).map((reserved) =>
    columns.find(({ name }) => name === reserved),
  );
  if (value && fields.length > 0)
    throw new Failure(
      'fatal',
      `_value is the whole of a message's value, so ${fields[0].name} cannot be given with it.`,
    );
  const encoder = value ? asItIs(value) : await format.encoderFor(rows.table.name, fields);
  const select = [
    `CAST(${ROW_NUMBER} AS INTEGER)`,
    ...[key, headers, timestamp, partition].flatMap((column) =>
      column ? [column === key ? bytesOf(column) : quoteName(column.name)] : [],
    ),
    ...encoder.select,
  ];
  return {
    select: select.map((sql, index) => `${sql} AS "#${index}"`).join(', '),
    bind([numbers, ...vectors], count) {
      const [keys, maps, times, partitions] = [key, headers, timestamp, partition].map(
        (given) => given && vectors.shift(),
      );
      const keyAt = keys && slicesOf(keys);
      const headersAt = maps && headersOf(maps);
      const timestampAt = times && timestampsOf(times);
      const stated = partitions && int32sOf(partitions);
      const valueAt = encoder.bind(vectors);
      const now = Date.now();
      const message: RowMessage = {
        key: NULL_SLICE,
        value: NULL_SLICE,
        headers: NO_HEADERS,
        timestamp: now,
        partition: undefined,
      };
      return {
        rowNumbers: int32sOf(numbers).subarray(0, count),
        messageAt(index) {
          message.value = valueAt(index);
          if (keyAt) message.key = keyAt(index);
          if (headersAt) message.headers = headersAt(index);
          if (timestampAt) message.timestamp = timestampAt(index) ?? now;
          if (stated) message.partition = isNull(partitions, index) ? undefined : stated[index];
          return message;
        },
      };
    },
  };
}

/** SQL for a key's or a value's bytes: a BLOB's own, a nested value's JSON, or else its text. */
function bytesOf({ name, type }: Column): string {
  const sql = quoteName(name);
  if (type.kind === 'blob') return sql;
  return isNested(type) ? `CASE WHEN ${sql} IS NOT NULL THEN ${jsonOf(sql, type)} END` : textOf(sql, type);
}

function asItIs(column: Column): ValueEncoder {
  return { select: [bytesOf(column)], bind: ([vector]) => slicesOf(vector) };
}

function headersOf(maps: Vector): (row: number) => Slice {
  const offsets = int32sOf(maps);
  const [nameAt, valueAt] = childrenOf(childrenOf(maps)[0]).map(slicesOf);
  const out = new ByteWriter();
  return (row) => {
    out.length = 0;
    out.varint(offsets[row + 1] - offsets[row]);
    for (let entry = offsets[row]; entry < offsets[row + 1]; entry++) {
      out.sized(nameAt(entry));
      out.sized(valueAt(entry));
    }
    return out;
  };
}

function timestampsOf(times: Vector): (row: number) => number | undefined {
  const halves = int32sOf(times);
  return (row) => {
    if (isNull(times, row)) return undefined;
    const high = halves[row * 2 + 1];
    if (high < 0 || high >= UNSAFE_HIGH)
      throw new Refusal("a message's time must be finite, and not before 1970", '_timestamp');
    return high * 2 ** 32 + (halves[row * 2] >>> 0);
  };
}
