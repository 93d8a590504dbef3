import { isUtf8 } from 'node:buffer';
import { MAX_NESTING } from '../../../src/core/format.ts';

/** A message is not what its schema says. */
export class Malformed extends Error {}

/** Items that take no bytes, such as nulls, are the only ones that a message can have more of than bytes. */
const SPARE_ITEMS = 1024;

/** Reads Avro's binary encoding from one message. Every length and count is checked against what is left of it. */
export class Cursor {
  /** A value that was read well, and cannot be given exactly. It matters only if its field is selected. */
  inexact: string | undefined;
  private readonly bytes: Buffer;
  private readonly end: number;
  private at: number;
  private depth = 0;
  private itemsLeft: number;

  constructor(bytes: Buffer, start: number, end: number) {
    this.bytes = bytes;
    this.at = start;
    this.end = end;
    this.itemsLeft = end - start + SPARE_ITEMS;
  }

  get isAtEnd(): boolean {
    return this.at === this.end;
  }

  /** A number if it takes up to four bytes, and otherwise a BigInt. avsc's own reader loses the sign of some. */
  long(): number | bigint {
    let small = 0;
    for (let shift = 0; shift < 28; shift += 7) {
      const byte = this.byte();
      small |= (byte & 0x7f) << shift;
      if (byte < 0x80) return (small >>> 1) ^ -(small & 1);
    }
    let large = BigInt(small);
    for (let shift = 28n; shift < 64n; shift += 7n) {
      const byte = this.byte();
      large |= BigInt(byte & 0x7f) << shift;
      if (byte < 0x80 && large >> 64n === 0n) return (large >> 1n) ^ -(large & 1n);
    }
    throw new Malformed('a number is longer than 64 bits');
  }

  byte(): number {
    return this.bytes[this.skip(1)];
  }

  float(bytes: 4 | 8): number {
    return bytes === 4 ? this.bytes.readFloatLE(this.skip(4)) : this.bytes.readDoubleLE(this.skip(8));
  }

  /** Bytes of a fixed size, or else those that follow their length. */
  take(size = Number(this.long())): Buffer {
    return this.bytes.subarray(this.skip(size), this.at);
  }

  text(problem: string, size = Number(this.long())): string {
    const start = this.skip(size);
    const text = this.bytes.toString('utf8', start, this.at);
    if (text.includes('\ufffd') && !isUtf8(this.bytes.subarray(start, this.at))) this.inexact ??= problem;
    return text;
  }

  choose<Choice>(choices: readonly Choice[]): Choice {
    const choice = choices[Number(this.long())];
    if (choice === undefined) throw new Malformed('a union or an enum has no such member');
    return choice;
  }

  /** The items of an array or a map, which come in blocks. */
  items(read: (cursor: Cursor) => string): string[] {
    const items: string[] = [];
    for (let count = Number(this.long()); count !== 0; count = Number(this.long())) {
      // A negative count is followed by the block's size in bytes.
      if (count < 0) this.long();
      this.itemsLeft -= Math.abs(count);
      if (this.itemsLeft < 0) throw new Malformed('an array or a map has more items than the message can hold');
      for (let left = Math.abs(count); left > 0; left--) items.push(read(this));
    }
    return items;
  }

  /** Counts a step into a record, or out of it. Only through records can a schema refer to itself. */
  nest(step: 1 | -1): void {
    this.depth += step;
    if (this.depth > MAX_NESTING / 2) throw new Malformed('its records are nested too deep');
  }

  private skip(length: number): number {
    if (length < 0 || length > this.end - this.at) throw new Malformed('the message ends before it is complete');
    this.at += length;
    return this.at - length;
  }
}
