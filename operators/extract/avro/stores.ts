import { arenaDoubles, arenaInts, arenaLongs, storeLong } from '../columns/arena.ts';
import { UNREAD } from '../columns/states.ts';
import type { TypedColumn } from '../columns/typed-column.ts';
import { floorDivide, latestLong, latestNumber, words } from './long.ts';

// What compiled readers call. Each store says whether it took the value. The bounds `below` and `above` lie
// outside its range, so that rounding a long to compare it can only decline it.

/** The end of the bytes whose length was the latest number, or `UNREAD`. */
export function endOfBytes(start: number, limit: number): number {
  const length = words[0];
  return start >= 0 && words[1] === 0 && length >= 0 && length <= limit - start ? start + length : UNREAD;
}

export function storeInt32(index: number, below: number, above: number): boolean {
  const value = words[0];
  arenaInts[index] = value;
  return words[1] === value >> 31 && value > below && value < above;
}

export function storeInt64(index: number, below: number, above: number): boolean {
  const value = latestNumber();
  arenaInts[index * 2] = words[0];
  arenaInts[index * 2 + 1] = words[1];
  return value > below && value < above;
}

export function storeMultiplied(index: number, below: number, above: number, factor: number): boolean {
  const value = latestNumber();
  if (value <= below || value >= above) return false;
  storeLong(index, value, factor, 0);
  return true;
}

/** A timestamp's extra digits are cut off. */
export function storeDivided(index: number, below: number, above: number, divisor: bigint): boolean {
  const value = latestNumber();
  arenaLongs[index] = floorDivide(latestLong(), divisor);
  return value > below && value < above;
}

/** Both operands are exact, so the quotient is correctly rounded. */
export function storeQuotient(index: number, divisor: number): boolean {
  const value = latestNumber();
  arenaDoubles[index] = value / divisor;
  return Math.abs(value) <= Number.MAX_SAFE_INTEGER;
}

export function storeDouble(index: number, value: number): boolean {
  arenaDoubles[index] = value;
  return Number.isFinite(value);
}

/** Takes a double that is nearest to a decimal of the column's scale. Up to 15 digits, that decimal is its text. */
export function storeAsDecimal(index: number, value: number, factor: number, above: number): boolean {
  const unscaled = Math.round(value * factor);
  if (!(Math.abs(unscaled) < above) || unscaled / factor !== value) return false;
  storeLong(index, unscaled, 1, 0);
  return true;
}

/** A column's reader stops only at a byte that is no part of its value, so one is put there for the while. */
export function storeParsed(column: TypedColumn, bytes: Buffer, start: number, end: number, row: number): boolean {
  const next = bytes[end];
  bytes[end] = 0;
  const isRead = column.read(bytes, start, row) === end;
  bytes[end] = next;
  return isRead;
}
