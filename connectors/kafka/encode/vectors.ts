import { INLINE_TEXT_BYTES, TEXT_SLOT_BYTES, WORDS_PER_SLOT } from '../../../src/core/text-slot.ts';
import { bufferOf, type Vector } from '../../../src/core/vector.ts';
import { NULL_SLICE, type Slice } from '../records/byte-writer.ts';

export function isNull({ nulls }: Vector, row: number): boolean {
  return nulls !== undefined && nulls[row] !== 0;
}

/** A vector's values, their halves if they have 64 bits, or the offsets of its lists. */
export function int32sOf({ data }: Vector): Int32Array {
  return new Int32Array(data.buffer, data.byteOffset, data.length >>> 2);
}

export function childrenOf({ children = [] }: Vector): readonly Vector[] {
  return children;
}

/** Gives what gives a row's text or bytes, in a slice that the next call reuses. */
export function slicesOf(vector: Vector): (row: number) => Slice {
  const { data, heap = data } = vector;
  const words = int32sOf(vector);
  const slice: Slice = { bytes: data, start: 0, length: 0 };
  return (row) => {
    if (isNull(vector, row)) return NULL_SLICE;
    slice.length = words[row * WORDS_PER_SLOT];
    const isInline = slice.length <= INLINE_TEXT_BYTES;
    slice.bytes = isInline ? data : heap;
    slice.start = isInline ? row * TEXT_SLOT_BYTES + 4 : words[row * WORDS_PER_SLOT + 2] >>> 0;
    return slice;
  };
}

export function textIn({ bytes, start, length }: Slice): string {
  return bufferOf(bytes).toString('utf8', start, start + length);
}
