export const ARENA_BYTES = 16 * 1024 * 1024;

/**
 * The memory of the scan in progress. A thread runs one scan at a time, so the columns of all its
 * scanners lie here, and a reader's store is one instruction on an array that never changes.
 */
const arena = new ArrayBuffer(ARENA_BYTES);
export const arenaBytes = new Uint8Array(arena);
export const arenaInts = new Int32Array(arena);
export const arenaDoubles = new Float64Array(arena);
export const arenaLongs = new BigInt64Array(arena);

const TWO_TO_32 = 4_294_967_296;

/** Stores `high * factor + low` at a 64-bit index. A BigInt is made only when a double could not hold it. */
export function storeLong(index: number, high: number, factor: number, low: number): void {
  const value = high * factor + low;
  if (value > -9e15 && value < 9e15 && low < 1e12 && low > -1e12) {
    arenaInts[index * 2] = value;
    arenaInts[index * 2 + 1] = Math.floor(value / TWO_TO_32);
  } else {
    arenaLongs[index] = BigInt(high) * BigInt(factor) + BigInt(low);
  }
}
