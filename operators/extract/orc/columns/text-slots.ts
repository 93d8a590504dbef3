import { isAscii, isUtf8 } from 'node:buffer';
import { INLINE_TEXT_BYTES, WORDS_PER_SLOT } from '../../../../src/core/text-slot.ts';
import { TextVector } from '../../../../src/core/text-vector.ts';
import type { Vector } from '../../../../src/core/vector.ts';
import { damaged } from '../damaged.ts';

// Values lie end to end in bytes from `allocate`, whose padding lets whole words be read past the last.

export const NOT_UTF8 = 'is not valid UTF-8';
const QUESTION_MARK = 0x3f;
/** A longer value is worth a native call to copy. */
const MAX_LOOPED_BYTES = 160;

/** For each length that is inline, what to keep of a slot's three words of text. */
const MASKS = Int32Array.from({ length: (INLINE_TEXT_BYTES + 1) * WORDS_PER_SLOT }, (_, index) => {
  const kept = Math.floor(index / WORDS_PER_SLOT) - (index % WORDS_PER_SLOT) * 4;
  return kept >= 4 ? -1 : kept <= 0 ? 0 : (1 << (kept * 8)) - 1;
});

/** The sum of the lengths of some values or lists. */
export function totalOf(lengths: Int32Array): number {
  let total = 0;
  let signs = 0;
  for (let index = 0; index < lengths.length; index++) {
    const length = lengths[index];
    total += length;
    signs |= length;
  }
  if (signs < 0) throw damaged('a length is negative');
  return total;
}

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

/** Gives the indexes of the values that are not UTF-8, and overwrites them with text that is. */
export function blankInvalid(bytes: Uint8Array, lengths: Int32Array): number[] {
  if (isAscii(bytes) || (isUtf8(bytes) && !splitsCharacter(bytes, lengths))) return [];
  const invalid: number[] = [];
  for (let index = 0, start = 0; index < lengths.length; start += lengths[index++]) {
    const value = bytes.subarray(start, start + lengths[index]);
    if (isUtf8(value)) continue;
    value.fill(QUESTION_MARK);
    invalid.push(index);
  }
  return invalid;
}

function splitsCharacter(bytes: Uint8Array, lengths: Int32Array): boolean {
  for (let index = 0, start = 0; start < bytes.length; start += lengths[index++]) {
    if ((bytes[start] & 0xc0) === 0x80) return true;
  }
  return false;
}

/** For values that no one type holds exactly. Their text is converted to the type of their target. */
export function spelledOut(texts: readonly string[], rows: number): Vector {
  const vector = new TextVector(rows);
  for (const [index, text] of texts.entries()) vector.set(index, Buffer.from(text), 0, text.length);
  const { data, heap } = vector.finish();
  return { data, heap };
}
