import { UNREAD } from '../columns/states.ts';

/** The latest number that was read, as its low and high words. It leaves a reader free to give its end, and makes no BigInt. */
export const words = new Int32Array(2);
const longs = new BigInt64Array(words.buffer);

export const latestLong = (): bigint => longs[0];

/** Exact below 2^53. */
export const latestNumber = (): number => words[1] * 4_294_967_296 + (words[0] >>> 0);

export function floorDivide(value: bigint, divisor: bigint): bigint {
  return (value < 0n ? value - divisor + 1n : value) / divisor;
}

export const MAX_LONG_BYTES = 10;

/** Reads a zigzag varint, and gives its end, or `UNREAD` past 64 bits. avsc's own reader loses the sign of some. */
export function readLong(bytes: Uint8Array, start: number): number {
  let at = start;
  let byte = bytes[at++];
  let zigzag = byte & 0x7f;
  for (let shift = 7; byte >= 0x80; shift += 7) {
    if (shift === 28) return readRestOfLong(bytes, at, zigzag);
    byte = bytes[at++];
    zigzag |= (byte & 0x7f) << shift;
  }
  const sign = (zigzag << 31) >> 31;
  words[0] = (zigzag >> 1) ^ sign;
  words[1] = sign;
  return at;
}

/** From the fifth byte, which has four bits of the low word and three of the high. */
function readRestOfLong(bytes: Uint8Array, start: number, head: number): number {
  let at = start;
  let byte = bytes[at++];
  const low = head | (byte << 28);
  let high = (byte & 0x7f) >> 4;
  for (let shift = 3; byte >= 0x80; shift += 7) {
    byte = bytes[at++];
    if (shift === 31 && byte > 1) return UNREAD;
    high |= (byte & 0x7f) << shift;
  }
  const sign = (low << 31) >> 31;
  words[0] = ((low >>> 1) | (high << 31)) ^ sign;
  words[1] = (high >>> 1) ^ sign;
  return at;
}

/** Reads a decimal's big-endian two's complement, and says whether it fits 64 bits. */
export function readUnscaled(bytes: Uint8Array, start: number, end: number): boolean {
  let low = (bytes[start] << 24) >> 24;
  let high = low >> 31;
  for (let at = start + 1; at < end; at++) {
    if (high >> 23 !== high >> 31) return false;
    high = (high << 8) | (low >>> 24);
    low = (low << 8) | bytes[at];
  }
  words[0] = low;
  words[1] = high;
  return end > start;
}
