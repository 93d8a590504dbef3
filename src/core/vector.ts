import type { ColumnType } from './column-type.ts';
import { TEXT_SLOT_BYTES } from './text-slot.ts';

/** A column of values in DuckDB's vector layout. */
export interface Vector {
  readonly data: Uint8Array<ArrayBuffer>;
  /** A byte a row: 0 for a value, and 1 or 2 for NULL. Absent when no row is NULL. */
  readonly nulls?: Uint8Array;
  /** The long text values, in row order, with nothing between them. */
  readonly heap?: Uint8Array<ArrayBuffer>;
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
    default:
      return 8;
  }
}

export function bytesOf(array: ArrayBufferView<ArrayBuffer>): Uint8Array<ArrayBuffer> {
  return new Uint8Array(array.buffer, array.byteOffset, array.byteLength);
}
