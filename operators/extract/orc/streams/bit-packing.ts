import type { Cursor } from './cursor.ts';

// Values are packed from their highest bit, and a run ends at a whole byte. A signed value has its sign in
// its lowest bit. `signBits` is then 1 and otherwise 0, so that one loop with no branch serves both.

/** The width in bits that each 5-bit code stands for. */
export const WIDTHS = Uint8Array.of(
  ...Array.from({ length: 24 }, (_, code) => code + 1),
  26,
  28,
  30,
  32,
  40,
  48,
  56,
  64,
);

/** Below 32 bits, the only width whose values can touch five bytes. */
const STRADDLING_WIDTH = 30;

export function isPackedNarrowly(width: number, isSigned: boolean): boolean {
  return width < STRADDLING_WIDTH || (width === 32 && isSigned);
}

/** For a width that `isPackedNarrowly`. */
export function unpackInts(
  cursor: Cursor,
  width: number,
  isSigned: boolean,
  words: Int32Array,
  start: number,
  end: number,
): void {
  const { view } = cursor;
  const signBits = isSigned ? 1 : 0;
  let bit = cursor.at << 3;
  let at = start;
  // Two of these are in one word.
  if (width <= 12 || width === 16) {
    for (; at + 1 < end; at += 2, bit = (bit + width + width) | 0) {
      const bits = view.getInt32(bit >> 3) << (bit & 7);
      const first = bits >>> (32 - width);
      const second = (bits << width) >>> (32 - width);
      words[at] = (first >>> signBits) ^ -(first & signBits);
      words[at + 1] = (second >>> signBits) ^ -(second & signBits);
    }
  }
  for (; at < end; at++, bit = (bit + width) | 0) {
    const value = (view.getInt32(bit >> 3) << (bit & 7)) >>> (32 - width);
    words[at] = (value >>> signBits) ^ -(value & signBits);
  }
  cursor.at = (bit + 7) >> 3;
}

export function unpackLongs(
  cursor: Cursor,
  width: number,
  isSigned: boolean,
  words: Int32Array,
  start: number,
  end: number,
): void {
  const { view } = cursor;
  const signBits = isSigned ? 1 : 0;
  let bit = cursor.at << 3;
  if (width > 32) {
    for (let at = start; at < end; at += 2) {
      const high = view.getInt32(bit >> 3) >>> (64 - width);
      bit = (bit + width) | 0;
      const low = view.getInt32((bit >> 3) - 4);
      const sign = -(low & signBits) | 0;
      words[at] = ((low >>> signBits) | ((high & signBits) << 31)) ^ sign;
      words[at + 1] = (high >>> signBits) ^ sign;
    }
  } else {
    for (let at = start; at < end; at += 2, bit = (bit + width) | 0) {
      let bits = view.getInt32(bit >> 3) << (bit & 7);
      if (width === STRADDLING_WIDTH) bits |= view.getUint8((bit >> 3) + 4) >> (8 - (bit & 7));
      const value = bits >>> (32 - width);
      const sign = -(value & signBits) | 0;
      words[at] = (value >>> signBits) ^ sign;
      words[at + 1] = sign;
    }
  }
  cursor.at = (bit + 7) >> 3;
}
