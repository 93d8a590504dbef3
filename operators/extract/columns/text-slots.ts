import { INLINE_TEXT_BYTES, WORDS_PER_SLOT } from '../../../src/core/text-slot.ts';

// Values lie end to end in bytes from `allocate`, whose padding lets whole words be read past the last.

/** A longer value is worth a native call to copy. */
const MAX_LOOPED_BYTES = 160;

/** For each length that is inline, what to keep of a slot's three words of text. */
export const MASKS = Int32Array.from({ length: (INLINE_TEXT_BYTES + 1) * WORDS_PER_SLOT }, (_, index) => {
  const kept = Math.floor(index / WORDS_PER_SLOT) - (index % WORDS_PER_SLOT) * 4;
  return kept >= 4 ? -1 : kept <= 0 ? 0 : (1 << (kept * 8)) - 1;
});

/** Writes a slot for each value, where a long one has its offset in `bytes`. Gives the total length of the long ones. */
export function fillSlots(slots: Int32Array, lengths: Int32Array, bytes: Uint8Array): number {
  const view = new DataView(bytes.buffer);
  let from = 0;
  let longBytes = 0;
  for (let index = 0; index < lengths.length; index++) {
    const length = lengths[index];
    const slot = index << 2;
    slots[slot] = length;
    if (length <= INLINE_TEXT_BYTES) {
      const mask = length << 2;
      slots[slot + 1] = view.getInt32(from, true) & MASKS[mask];
      slots[slot + 2] = view.getInt32(from + 4, true) & MASKS[mask + 1];
      slots[slot + 3] = view.getInt32(from + 8, true) & MASKS[mask + 2];
    } else {
      slots[slot + 1] = view.getInt32(from, true);
      slots[slot + 2] = from;
      slots[slot + 3] = 0;
      longBytes = (longBytes + length) | 0;
    }
    from = (from + length) | 0;
  }
  return longBytes;
}

/**
 * Copies the long values of `count` slots from `bytes` to `heap`, and points the slots there. Text is moved
 * eight bytes at a time, as doubles. Only a NaN could change on the way, and no eight bytes of UTF-8 are one.
 */
export function gatherHeap(
  slots: Int32Array,
  count: number,
  bytes: Uint8Array,
  heap: Uint8Array,
  isText: boolean,
): void {
  const source = new DataView(bytes.buffer);
  const target = new DataView(heap.buffer);
  const mostLooped = isText ? MAX_LOOPED_BYTES : 0;
  let end = 0;
  for (let slot = 0; slot < count * WORDS_PER_SLOT; slot += WORDS_PER_SLOT) {
    const length = slots[slot];
    if (length <= INLINE_TEXT_BYTES) continue;
    const from = slots[slot + 2];
    slots[slot + 2] = end;
    if (length > mostLooped) heap.set(new Uint8Array(bytes.buffer, from, length), end);
    else {
      const last = length - 8;
      for (let at = 0; at < last; at += 8) target.setFloat64(end + at, source.getFloat64(from + at, true), true);
      target.setFloat64(end + last, source.getFloat64(from + last, true), true);
    }
    end = (end + length) | 0;
  }
}
