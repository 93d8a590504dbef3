import { bufferOf, bytesOf, type FieldVectors, type Vector } from '../../../src/core/vector.ts';
import type { Input } from './input.ts';
import { DECLINED, NULL } from './states.ts';

/** Uninitialised room for a column, so a scanner writes every column of every row. */
export interface ColumnMemory {
  readonly values: Uint8Array<ArrayBuffer>;
  readonly states: Uint8Array<ArrayBuffer>;
}

/** Copies bytes into the buffer that a scan's result travels in. */
export type Packer = (bytes: Uint8Array) => Uint8Array<ArrayBuffer>;

/** Collects one field's values. The latest row may be written any number of times. */
export interface Column {
  /** Stores the value whose text is exactly these bytes. */
  store(input: Input, start: number, end: number, row: number): void;
  setNull(row: number): void;
  /** Hands over the first `count` rows, and starts afresh. */
  pack(count: number, packer: Packer): FieldVectors;
}

export function packVector(
  values: ArrayBufferView<ArrayBuffer>,
  states: Uint8Array<ArrayBuffer>,
  count: number,
  packer: Packer,
): Vector {
  const used = bufferOf(states.subarray(0, count));
  const hasNull = used.includes(NULL) || used.includes(DECLINED);
  return { data: packer(bytesOf(values)), nulls: hasNull ? packer(used) : undefined };
}
