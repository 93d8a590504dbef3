import type { Cursor } from './cursor.ts';
import { Runs } from './runs.ts';

export const MIN_REPEAT = 3;
/** A header from this up starts literals, and is their count negated. */
export const LITERALS = 0x80;

/** For each four bits, a word with a byte for each, the highest bit first. */
const SPREAD_BITS = Int32Array.from({ length: 16 }, (_, bits) => (Math.imul(bits, 0x08040201) >>> 3) & 0x01010101);

export class ByteRuns extends Runs {
  /** The next values, which are good until the next call. */
  peek(count: number): Uint8Array {
    this.decode(count);
    return this.bytes.subarray(this.head, this.head + count);
  }

  take(count: number): Uint8Array {
    const values = this.peek(count);
    this.head += count;
    return values;
  }

  protected decodeRun(): number {
    const { cursor, bytes, tail } = this;
    const header = cursor.byte();
    if (header < LITERALS) {
      bytes.fill(cursor.byte(), tail, tail + header + MIN_REPEAT);
      return header + MIN_REPEAT;
    }
    const count = 0x100 - header;
    for (let index = 0; index < count; index++) bytes[tail + index] = cursor.byte();
    return count;
  }
}

/** Gives a byte of 0 or 1 for each bit of some byte runs. */
export class BitRuns extends ByteRuns {
  private readonly flipped: number;
  private view = new DataView(this.bytes.buffer);

  constructor(cursor: Cursor, isInverted: boolean) {
    super(cursor);
    this.flipped = isInverted ? 0xff : 0;
  }

  /** How many of the next values are 1. */
  countOnes(count: number): number {
    this.decode(count);
    const { bytes, view, head } = this;
    const end = head + count;
    let ones = 0;
    let at = head;
    for (; at + 4 <= end; at += 4) ones += Math.imul(view.getInt32(at, true), 0x01010101) >>> 24;
    for (; at < end; at++) ones += bytes[at];
    return ones;
  }

  /** The last byte is padded. */
  override isAtEnd(): boolean {
    return this.tail - this.head < 8 && this.cursor.isAtEnd();
  }

  protected override decodeRun(): number {
    const count = super.decodeRun();
    const { bytes, tail, flipped } = this;
    if (this.view.buffer !== bytes.buffer) this.view = new DataView(bytes.buffer);
    const { view } = this;
    for (let index = count - 1; index >= 0; index--) {
      const bits = bytes[tail + index] ^ flipped;
      view.setInt32(tail + index * 8, SPREAD_BITS[bits >> 4], true);
      view.setInt32(tail + index * 8 + 4, SPREAD_BITS[bits & 15], true);
    }
    return count * 8;
  }
}
