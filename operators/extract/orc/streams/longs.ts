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

/** Makes `count` longs into ints, in place, and says whether they all fit. */
export function narrow(words: Int32Array, start: number, count: number): boolean {
  let lost = 0;
  for (let to = start, at = start, end = start + count; to < end; to++, at += 2) {
    const low = words[at];
    lost |= words[at + 1] ^ (low >> 31);
    words[to] = low;
  }
  return lost === 0;
}
