import { damaged } from '../damaged.ts';
import type { Cursor } from '../streams/cursor.ts';
import { TWO_TO_32 } from '../streams/longs.ts';

/** Far more than the 19 bytes that 38 digits take. */
const MAX_VARINT_BYTES = 64;
/** A word times 10^6 is still exact in a double. */
const MAX_STEP_DIGITS = 6;
export const POWERS_OF_TEN = Float64Array.from({ length: 19 }, (_, digits) => Number(`1e${digits}`));

/** A decimal's digits as an integer of any length, in words from the lowest, and its sign. Each is read over the last. */
export class Magnitude {
  isNegative = false;
  private readonly words = new Uint32Array(MAX_VARINT_BYTES / 4);
  /** The words from here on are 0. */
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
    const { bytes, at: start } = cursor;
    for (let index = 0; index < this.length; index++) words[index] = 0;
    let at = start;
    let byte = bytes[at++];
    this.isNegative = (byte & 1) === 1;
    words[0] = (byte & 0x7f) >> 1;
    let bit = 6;
    for (; byte >= 0x80; bit += 7) {
      if (at - start === MAX_VARINT_BYTES) throw damaged('a decimal has far more than 38 digits');
      byte = bytes[at++];
      words[bit >> 5] |= (byte & 0x7f) << bit;
      if ((bit & 31) > 25) words[(bit >> 5) + 1] = (byte & 0x7f) >> (32 - (bit & 31));
    }
    cursor.at = at;
    this.length = (bit + 31) >> 5;
    this.multiply(1, Number(this.isNegative));
  }

  /** Multiplies by a power of ten. It gives up, and says so, if a digit would be lost or 128 bits are not enough. */
  shift(digits: number): boolean {
    for (let left = digits; left > 0 && this.length > 0; left -= MAX_STEP_DIGITS) {
      if (this.length > 4) return false;
      this.multiply(POWERS_OF_TEN[Math.min(left, MAX_STEP_DIGITS)], 0);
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
      const word = ((this.words[index] ^ sign) + carry) | 0;
      target[at + index] = word;
      if (word !== 0) carry = 0;
    }
  }

  toBigInt(): bigint {
    const value = this.words.subarray(0, this.length).reduceRight((sum, word) => (sum << 32n) + BigInt(word), 0n);
    return this.isNegative ? -value : value;
  }

  private multiply(factor: number, addend: number): void {
    const { words } = this;
    let carry = addend;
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
