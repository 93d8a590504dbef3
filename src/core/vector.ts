import type { ColumnType } from './column-type.ts';
import { TEXT_SLOT_BYTES } from './text-slot.ts';

/** A column of values in DuckDB's vector layout. */
export interface Vector {
  readonly data: Uint8Array<ArrayBuffer>;
  /** A byte a row: 0 for a value, and 1 or 2 for NULL. Absent when no row is NULL. */
  readonly nulls?: Uint8Array;
  /** The long text values, in row order, with nothing between them. */
  readonly heap?: Uint8Array<ArrayBuffer>;
  /**
   * A struct has no `data`, and a child for each member, with a row for each of its own; they are NULL where it is.
   * A list or map has one child, its elements or a struct of keys and values. Its `data` is a 32-bit
   * offset for each row, where its elements start, and one more for the end.
   */
  readonly children?: readonly Vector[];
}

/** One field of some records. A declined value is NULL in `values`. */
export interface FieldVectors {
  readonly values: Vector;
  /** The text of the values that the fast reader declined. Absent when it declined none. */
  readonly declined?: Vector;
}

/** The bytes that one value of a storage type takes. */
export function widthOf(storage: ColumnType): number {
  switch (storage.kind) {
    case 'text':
    case 'blob':
      return TEXT_SLOT_BYTES;
    case 'boolean':
      return 1;
    case 'date':
      return 4;
    case 'integer':
    case 'float':
      return storage.bits / 8;
    case 'decimal':
      return storage.precision <= 4 ? 2 : storage.precision <= 9 ? 4 : storage.precision <= 18 ? 8 : 16;
    default:
      return 8;
  }
}

export function bytesOf(array: ArrayBufferView<ArrayBuffer>): Uint8Array<ArrayBuffer> {
  return new Uint8Array(array.buffer, array.byteOffset, array.byteLength);
}

export function bufferOf<Memory extends ArrayBufferLike>(bytes: Uint8Array<Memory>): Buffer<Memory> {
  return Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length) as Buffer<Memory>;
}
