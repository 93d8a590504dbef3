import { INLINE_TEXT_BYTES, TEXT_SLOT_BYTES } from './text-slot.ts';
import type { Vector } from './vector.ts';

const PREFIX_BYTES = 4;

/** A view of one value of a text vector. */
export function bytesAt({ data, heap }: Vector, row: number): Uint8Array {
  const slot = row * TEXT_SLOT_BYTES;
  const wordAt = (at: number): number => data[at] | (data[at + 1] << 8) | (data[at + 2] << 16) | (data[at + 3] << 24);
  const length = wordAt(slot);
  if (length <= INLINE_TEXT_BYTES) return data.subarray(slot + 4, slot + 4 + length);
  const start = wordAt(slot + 8);
  return (heap as Uint8Array).subarray(start, start + length);
}

/** Collects texts that no scanner writes, in row order. A row that is never set is NULL. */
export class TextVector {
  private readonly data: Uint8Array<ArrayBuffer>;
  private readonly words: Uint32Array;
  private readonly nulls: Uint8Array;
  private heap = new Uint8Array(0);
  private heapLength = 0;

  constructor(capacity: number) {
    this.data = new Uint8Array(capacity * TEXT_SLOT_BYTES);
    this.words = new Uint32Array(this.data.buffer);
    this.nulls = new Uint8Array(capacity).fill(1);
  }

  set(row: number, bytes: Uint8Array, start: number, length: number): void {
    const { data, heapLength } = this;
    const slot = row * TEXT_SLOT_BYTES;
    const isInline = length <= INLINE_TEXT_BYTES;
    this.nulls[row] = 0;
    this.words[slot / 4] = length;
    for (let index = isInline ? length : PREFIX_BYTES; index-- > 0; ) data[slot + 4 + index] = bytes[start + index];
    if (isInline) return;
    if (heapLength + length > this.heap.length) {
      const grown = new Uint8Array((heapLength + length) * 2);
      grown.set(this.heap);
      this.heap = grown;
    }
    const { heap } = this;
    for (let index = 0; index < length; index++) heap[heapLength + index] = bytes[start + index];
    this.words[slot / 4 + 2] = heapLength;
    this.heapLength += length;
  }

  finish(): Vector {
    const { data, nulls, heap, heapLength } = this;
    return { data, nulls, heap: heapLength > 0 ? heap.subarray(0, heapLength) : undefined };
  }
}
