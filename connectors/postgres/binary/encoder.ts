import type { Vector } from '../../../src/core/vector.ts';

/** Each value of binary COPY starts with its length, which is -1 for NULL. */
export const LENGTH_BYTES = 4;
export const NULL_LENGTH = -1;

/**
 * Writes a column in PostgreSQL's binary form. COPY is laid out by rows, but a loop over one column has
 * one type and no calls. So all columns are measured first, and each then fills its place in every row.
 */
export interface Encoder {
  /** Adds the bytes of each row's value, with its length, to the row's size. */
  measure(vector: Vector, sizes: Int32Array): void;
  /** Writes each row's value at the row's cursor, and moves that on. */
  write(vector: Vector, cursors: Int32Array, output: DataView): void;
}

export function viewOf(bytes: Uint8Array): DataView {
  return new DataView(bytes.buffer, bytes.byteOffset, bytes.byteLength);
}

export function wordsOf({ data }: Vector): Int32Array {
  return new Int32Array(data.buffer, data.byteOffset, data.byteLength >>> 2);
}

/** "PGCOPY", then no flags and no extension. */
export const COPY_HEADER = Buffer.from('PGCOPY\n\xff\r\n\0\0\0\0\0\0\0\0\0', 'latin1');
export const COPY_TRAILER = Buffer.from([0xff, 0xff]);
const FIELD_COUNT_BYTES = 2;

export function encodeRows(encoders: readonly Encoder[], vectors: readonly Vector[], count: number): Uint8Array {
  const cursors = new Int32Array(count);
  for (const [index, encoder] of encoders.entries()) encoder.measure(vectors[index], cursors);
  let length = 0;
  for (let row = 0; row < count; row++) {
    const size = cursors[row];
    cursors[row] = length + FIELD_COUNT_BYTES;
    length += FIELD_COUNT_BYTES + size;
  }
  const bytes = Buffer.allocUnsafe(length);
  const output = viewOf(bytes);
  for (let row = 0; row < count; row++) output.setInt16(cursors[row] - FIELD_COUNT_BYTES, encoders.length);
  for (const [index, encoder] of encoders.entries()) encoder.write(vectors[index], cursors, output);
  return bytes;
}
