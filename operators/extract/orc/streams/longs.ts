import type { Cursor } from './cursor.ts';

// A 64-bit integer is two words of an Int32Array, the low one first, which is also DuckDB's layout.
// The functions here work on the words from `start` up to `end`.

export const TWO_TO_32 = 2 ** 32;

/** Exact up to 2^53, and otherwise near enough to compare with a limit. */
export function numberAt(words: Int32Array, at: number): number {
  return words[at + 1] * TWO_TO_32 + (words[at] >>> 0);
}

/** Stores `whole * factor + rest`, which must fit. The low word wraps exactly, and then a double is enough to tell the high one. */
export function storeProduct(words: Int32Array, at: number, whole: number, factor: number, rest: number): void {
  const low = (Math.imul(whole, factor) + rest) | 0;
  words[at] = low;
  words[at + 1] = Math.floor((whole * factor + rest - (low >>> 0)) / TWO_TO_32 + 0.5);
}

/** Continues from the value before `start` in equal steps. */
export function fillSteps(words: Int32Array, start: number, end: number, stepLow: number, stepHigh: number): void {
  let low = words[start - 2];
  let high = words[start - 1];
  for (let at = start; at < end; at += 2) {
    const sum = (low + stepLow) | 0;
    high = (high + stepHigh + carry(low, stepLow, sum)) | 0;
    low = sum;
    words[at] = low;
    words[at + 1] = high;
  }
}

export function addToEach(words: Int32Array, start: number, end: number, low: number, high: number): void {
  for (let at = start; at < end; at += 2) {
    const sum = (words[at] + low) | 0;
    words[at + 1] += high + carry(words[at], low, sum);
    words[at] = sum;
  }
}

/** Turns differences into values, from the one before `start`. A `sign` of -1 subtracts them, and 0 adds. */
export function accumulate(words: Int32Array, start: number, end: number, sign: number): void {
  // Subtracting from a number is adding to its complement.
  let low = words[start - 2] ^ sign;
  let high = words[start - 1] ^ sign;
  for (let at = start; at < end; at += 2) {
    const sum = (low + words[at]) | 0;
    high = (high + words[at + 1] + carry(low, words[at], sum)) | 0;
    low = sum;
    words[at] = low ^ sign;
    words[at + 1] = high ^ sign;
  }
}

function carry(left: number, right: number, sum: number): number {
  return ((left & right) | ((left | right) & ~sum)) >>> 31;
}

export function unzigzag(words: Int32Array, start: number, end: number): void {
  for (let at = start; at < end; at += 2) {
    const low = words[at];
    const high = words[at + 1];
    const sign = -(low & 1) | 0;
    words[at] = ((low >>> 1) | (high << 31)) ^ sign;
    words[at + 1] = (high >>> 1) ^ sign;
  }
}

/** Reads big-endian values of `width` bits, and leaves the cursor at the next whole byte. Above 32, a width is whole bytes. */
export function unpackBits(cursor: Cursor, width: number, words: Int32Array, start: number, end: number): void {
  const { view } = cursor;
  let bit = cursor.at * 8;
  if (width > 32) {
    for (let at = start; at < end; at += 2) {
      words[at + 1] = view.getInt32(bit >> 3) >>> (64 - width);
      bit = (bit + width) | 0;
      words[at] = view.getInt32((bit >> 3) - 4);
    }
  } else if (width === 30) {
    // The only narrower width whose values can touch five bytes.
    for (let at = start; at < end; at += 2, bit = (bit + width) | 0) {
      words[at] = ((view.getInt32(bit >> 3) << (bit & 7)) | (view.getUint8((bit >> 3) + 4) >> (8 - (bit & 7)))) >>> 2;
      words[at + 1] = 0;
    }
  } else {
    for (let at = start; at < end; at += 2, bit = (bit + width) | 0) {
      words[at] = (view.getInt32(bit >> 3) << (bit & 7)) >>> (32 - width);
      words[at + 1] = 0;
    }
  }
  cursor.at = (bit + 7) >> 3;
}
