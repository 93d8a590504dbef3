import { POWERS_OF_TEN } from '../../columns/powers-of-ten.ts';
import { damaged } from '../damaged.ts';
import type { Cursor } from '../streams/cursor.ts';
import { TWO_TO_32 } from '../streams/longs.ts';

/** Far more than the 19 bytes that 38 digits take. */
const MAX_VARINT_BYTES = 64;
/** A word times 10^6 is still exact in a double. */
const MAX_STEP_DIGITS = 6;

/** Of four bytes of a varint, the top bit of the one that ends it, or 0 if it goes on. */
export function varintStop(word: number): number {
  const stops = ~word & 0x80808080;
  return stops & -stops;
}

/** The 28 bits, or fewer, that four bytes of a varint hold. Its length varies too much for a branch on each byte. */
export function varintBits(word: number, stop: number): number {
  const bytes = word & (stop - 1);
  return (bytes & 0x7f) | ((bytes >> 1) & 0x3f80) | ((bytes >> 2) & 0x1fc000) | ((bytes >> 3) & 0xfe00000);
}

/** A decimal's digits as an integer of any length, in words from the lowest, and its sign. Each is read over the last. */
export class Magnitude {
  isNegative = false;
  private readonly words = new Uint32Array(MAX_VARINT_BYTES / 4);
  private length = 0;

  static ofPowerOfTen(digits: number): Magnitude {
    const power = new Magnitude();
    power.words[0] = 1;
    power.length = 1;
    power.shift(digits);
    return power;
  }

  /** Reads a zigzag varint. */
  read(cursor: Cursor): void {
    const { words } = this;
    const { view, at: start } = cursor;
    let bytes = view.getInt32(start, true);
    let stop = varintStop(bytes);
    let word = varintBits(bytes, stop) >> 1;
    let filled = 27;
    let length = 0;
    let at = start;
    this.isNegative = (bytes & 1) === 1;
    while (stop === 0) {
      at += 4;
      if (at - start === MAX_VARINT_BYTES) throw damaged('a decimal has far more than 38 digits');
      bytes = view.getInt32(at, true);
      stop = varintStop(bytes);
      const bits = varintBits(bytes, stop);
      word |= bits << filled;
      filled += 28;
      if (filled < 32) continue;
      words[length++] = word;
      filled -= 32;
      word = bits >> (28 - filled);
    }
    cursor.at = at + ((32 - Math.clz32(stop)) >> 3);
    words[length] = word;
    this.length = length + 1;
    // Zigzag stores a negative number's size less one. The top word is never full, so a carry stops there.
    for (let index = 0, carry = Number(this.isNegative); carry !== 0 || index === 0; index++) {
      const sum = (words[index] + carry) | 0;
      words[index] = sum;
      if (sum !== 0) carry = 0;
    }
    this.trim();
  }

  /** Multiplies by a power of ten. It gives up, and says so, if a digit would be lost or 128 bits are not enough. */
  shift(digits: number): boolean {
    for (let left = digits; left > 0 && this.length > 0; left -= MAX_STEP_DIGITS) {
      if (this.length > 4) return false;
      this.multiply(POWERS_OF_TEN[Math.min(left, MAX_STEP_DIGITS)]);
    }
    for (let left = -digits; left > 0 && this.length > 0; left -= MAX_STEP_DIGITS) {
      if (this.divide(POWERS_OF_TEN[Math.min(left, MAX_STEP_DIGITS)]) !== 0) return false;
    }
    return true;
  }

  isBelow(other: Magnitude): boolean {
    if (this.length !== other.length) return this.length < other.length;
    let index = this.length - 1;
    while (index > 0 && this.words[index] === other.words[index]) index--;
    return this.words[index] < other.words[index];
  }

  /** Writes `count` words of two's complement. */
  store(target: Int32Array, at: number, count: number): void {
    const sign = this.isNegative ? -1 : 0;
    let carry = sign & 1;
    for (let index = 0; index < count; index++) {
      const word = (((index < this.length ? this.words[index] : 0) ^ sign) + carry) | 0;
      target[at + index] = word;
      if (word !== 0) carry = 0;
    }
  }

  toBigInt(): bigint {
    const value = this.words.subarray(0, this.length).reduceRight((sum, word) => (sum << 32n) + BigInt(word), 0n);
    return this.isNegative ? -value : value;
  }

  private multiply(factor: number): void {
    const { words } = this;
    let carry = 0;
    for (let index = 0; index < this.length; index++) {
      const product = words[index] * factor + carry;
      words[index] = product;
      carry = Math.floor(product / TWO_TO_32);
    }
    words[this.length++] = carry;
    this.trim();
  }

  /** Gives the remainder. */
  private divide(divisor: number): number {
    const { words } = this;
    let remainder = 0;
    for (let index = this.length - 1; index >= 0; index--) {
      const dividend = remainder * TWO_TO_32 + words[index];
      words[index] = dividend / divisor;
      remainder = dividend - words[index] * divisor;
    }
    this.trim();
    return remainder;
  }

  private trim(): void {
    while (this.length > 0 && this.words[this.length - 1] === 0) this.length--;
  }
}
