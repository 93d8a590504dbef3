import { MAX_NESTING } from '../../../src/core/format.ts';
import { latestNumber, MAX_LONG_BYTES, readLong, words } from './long.ts';

/** Bytes are not what their schema says. */
export class Malformed extends Error {}

export class CutShort extends Malformed {
  constructor() {
    super('it ends before it is complete');
  }
}

/** Values that take no bytes, such as nulls, are the only ones that there can be more of than bytes. */
export const MAX_EMPTY_VALUES = 65_536;

/** Reads Avro's binary encoding up to `end`. Every length and count is checked against what is left. */
export class Cursor {
  bytes: Buffer;
  at: number;
  end: number;

  constructor(bytes: Buffer, at = 0, end = bytes.length) {
    this.bytes = bytes;
    this.at = at;
    this.end = end;
  }

  /** Exact below 2^53. Past that, `latestLong` has its digits. */
  number(): number {
    this.passLong();
    return words[1] === words[0] >> 31 ? words[0] : latestNumber();
  }

  boolean(): boolean {
    const byte = this.bytes[this.pass(1)];
    if (byte > 1) throw new Malformed('a boolean is neither 0 nor 1');
    return byte === 1;
  }

  float(size: number): number {
    return size === 4 ? this.bytes.readFloatLE(this.pass(4)) : this.bytes.readDoubleLE(this.pass(8));
  }

  /** Moves over bytes of a fixed size, or else those that follow their length, and gives their start. */
  pass(size = this.number()): number {
    if (size < 0) throw new Malformed('a length is negative');
    if (size > this.end - this.at) throw new CutShort();
    this.at += size;
    return this.at - size;
  }

  take(size?: number): Buffer {
    return this.bytes.subarray(this.pass(size), this.at);
  }

  choose<Choice>(choices: readonly Choice[]): Choice {
    const choice = choices[this.number()];
    if (choice === undefined) throw new Malformed('a union or an enum has no such member');
    return choice;
  }

  /** The size of the next block of an array or a map, which is 0 at its end. `before` counts the items so far. */
  itemCount(before: number, areEmpty: boolean): number {
    const count = this.number();
    // A negative count is followed by the block's size in bytes.
    if (count < 0) this.passLong();
    if (areEmpty && before + Math.abs(count) > MAX_EMPTY_VALUES)
      throw new Malformed(`an array has more than ${MAX_EMPTY_VALUES} items that take no bytes`);
    return Math.abs(count);
  }

  /** Calls `read` at each item of an array or a map. `areEmpty` says that they take no bytes. */
  eachItem(areEmpty: boolean, read: (index: number) => void): void {
    let index = 0;
    for (let count = this.itemCount(0, areEmpty); count > 0; count = this.itemCount(index, areEmpty)) {
      for (const total = index + count; index < total; ) read(index++);
    }
  }

  private passLong(): void {
    const end = readLong(this.bytes, this.at);
    if ((end < 0 ? this.at + MAX_LONG_BYTES : end) > this.end) throw new CutShort();
    if (end < 0) throw new Malformed('a number is longer than 64 bits');
    this.at = end;
  }
}

/** The depth of the values in a record, an array or a map that lies at `depth`. */
export function deeper(depth: number): number {
  if (depth >= MAX_NESTING) throw new Malformed(`its values are nested deeper than ${MAX_NESTING}`);
  return depth + 1;
}
