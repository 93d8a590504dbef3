import { isUtf8 } from 'node:buffer';
import { TextVector } from '../../../src/core/text-vector.ts';
import { bytesOf, type Vector } from '../../../src/core/vector.ts';
import type { Extent, RecordCursor } from './record-cursor.ts';

/** Collects one `METADATA()` key's values. */
export interface Collector {
  /** Takes the value of the record that the cursor has just read, or says why it has none that can be given. */
  add(row: number, offset: number, timestamp: number): string | undefined;
  finish(): Vector;
}

const NO_TIMESTAMP = -1;
/** Some producers give microseconds or nanoseconds, which read as milliseconds are far beyond this. */
const YEAR_10000_MS = 253_402_300_800_000;
const NOTHING: Extent = { start: 0, length: -1 };

/** The collector for a key, unless it is the same for a whole partition. */
export function collectorFor(key: string, cursor: RecordCursor, capacity: number): Collector | undefined {
  if (key === 'topic' || key === 'partition') return undefined;
  if (key === 'offset' || key === 'timestamp') return numbers(key, capacity);
  if (key === '#tombstone') return tombstones(cursor, capacity);
  const bytes = Buffer.from(cursor.bytes.buffer, cursor.bytes.byteOffset, cursor.bytes.length);
  const vector = new TextVector(capacity);
  const finish = (): Vector => vector.finish();
  const textOf = ({ start, length }: Extent, encoding?: 'hex'): string =>
    bytes.toString(encoding, start, start + length);
  const setText = (row: number, text: string): undefined => {
    const encoded = Buffer.from(text);
    vector.set(row, encoded, 0, encoded.length);
  };

  if (key === 'headers') {
    const add = (row: number): string | undefined => {
      const headers = cursor.headers();
      if (!headers.every(({ name, value }) => isText(bytes, name) && isText(bytes, value)))
        return "a header is not valid UTF-8. Read it with METADATA('header_hex', name)";
      const members = headers.map(
        ({ name, value }) =>
          `${JSON.stringify(textOf(name))}:${JSON.stringify(value.length < 0 ? null : textOf(value))}`,
      );
      return setText(row, `{${members}}`);
    };
    return { add, finish };
  }

  const [, kind, hex, header] = /^(key|header)(_hex)?:?(.*)$/s.exec(key) as RegExpExecArray;
  const find =
    kind === 'key'
      ? (): Extent => ({ start: cursor.keyStart, length: cursor.keyLength })
      : (): Extent => cursor.headers().findLast(({ name }) => textOf(name) === header)?.value ?? NOTHING;
  const add = (row: number): string | undefined => {
    const extent = find();
    if (extent.length < 0) return undefined;
    if (hex) return setText(row, textOf(extent, 'hex'));
    if (!isText(bytes, extent))
      return kind === 'key'
        ? "the key is not valid UTF-8. Read it with METADATA('key_hex')"
        : `header ${header} is not valid UTF-8. Read it with METADATA('header_hex', name)`;
    vector.set(row, bytes, extent.start, extent.length);
    return undefined;
  };
  return { add, finish };
}

function isText(bytes: Buffer, { start, length }: Extent): boolean {
  for (let at = start; at < start + length; at++)
    if (bytes[at] >= 0x80) return isUtf8(bytes.subarray(at, start + length));
  return true;
}

function numbers(key: 'offset' | 'timestamp', capacity: number): Collector {
  const values = new BigInt64Array(capacity);
  const nulls = new Uint8Array(capacity);
  return {
    add(row, offset, timestamp) {
      if (key === 'offset') values[row] = BigInt(offset);
      else if (timestamp === NO_TIMESTAMP) nulls[row] = 1;
      else if (Math.abs(timestamp) < YEAR_10000_MS) values[row] = BigInt(timestamp) * 1000n;
      else return 'the timestamp of the message is beyond the year 9999';
      return undefined;
    },
    finish: () => ({ data: bytesOf(values), nulls: nulls.includes(1) ? nulls : undefined }),
  };
}

/** A BIGINT that is NULL for a message with a value. */
function tombstones(cursor: RecordCursor, capacity: number): Collector {
  const nulls = new Uint8Array(capacity);
  return {
    add(row) {
      nulls[row] = cursor.valueLength < 0 ? 0 : 1;
      return undefined;
    },
    finish: () => ({ data: new Uint8Array(capacity * 8), nulls }),
  };
}
