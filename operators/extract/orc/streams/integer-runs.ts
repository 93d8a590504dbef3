import { damaged } from '../damaged.ts';
import { isPackedNarrowly, unpackInts, unpackLongs, WIDTHS } from './bit-packing.ts';
import { LITERALS, MIN_REPEAT } from './byte-runs.ts';
import type { Cursor } from './cursor.ts';
import { accumulate, fillSteps, narrow, TWO_TO_32 } from './longs.ts';
import { decodePatchedBase } from './patched-base.ts';
import { Runs } from './runs.ts';

const SHORT_REPEAT = 0;
const DIRECT = 1;
const PATCHED_BASE = 2;
/** More are worth a native call. */
const MAX_LOOPED_REPEATS = 48;
const MAX_INT = 2 ** 31 - 1;

/** A `long` takes two words. An `int` takes one, and a value that needs more is damage. */
export type IntegerKind = 'long' | 'unsigned long' | 'int' | 'unsigned int';

/**
 * Both versions of the integer encoding. Any run can be decoded as longs and then narrowed. Each pass
 * costs about as much as the decoding, so the commonest runs of ints are written as ints at once.
 */
export class IntegerRuns extends Runs {
  private readonly isSigned: boolean;
  private readonly wordsPerValue: number;

  constructor(
    cursor: Cursor,
    private readonly isV2: boolean,
    kind: IntegerKind,
  ) {
    super(cursor);
    this.isSigned = kind === 'long' || kind === 'int';
    this.wordsPerValue = kind.endsWith('long') ? 2 : 1;
  }

  /** The words of the next values, which are good until the next call. */
  peek(count: number): Int32Array {
    const length = count * this.wordsPerValue;
    this.decode(length * 4);
    const start = this.head >> 2;
    return this.words.subarray(start, start + length);
  }

  take(count: number): Int32Array {
    const values = this.peek(count);
    this.head += values.byteLength;
    return values;
  }

  protected decodeRun(): number {
    const start = this.tail >> 2;
    return (this.isV2 ? this.decodeV2(start) : this.decodeV1(start)) * this.wordsPerValue * 4;
  }

  private decodeV1(start: number): number {
    const { cursor } = this;
    const header = cursor.byte();
    if (header < LITERALS) {
      const step = (cursor.byte() << 24) >> 24;
      this.readVarint(start);
      return this.continueSteps(start, header + MIN_REPEAT, step, step >> 31);
    }
    const count = 0x100 - header;
    for (let index = 0; index < count; index++) this.readVarint(start + index * 2);
    return this.finishLongs(start, count);
  }

  private decodeV2(start: number): number {
    const { cursor, isSigned, words } = this;
    const header = cursor.byte();
    const form = header >> 6;
    if (form === SHORT_REPEAT) {
      unpackLongs(cursor, ((header >> 3) + 1) * 8, isSigned, words, start, start + 2);
      return this.continueSteps(start, (header & 7) + MIN_REPEAT, 0, 0);
    }
    const widthCode = (header >> 1) & 31;
    const width = WIDTHS[widthCode];
    const count = (((header & 1) << 8) | cursor.byte()) + 1;
    const end = start + count * 2;
    if (form === DIRECT) {
      if (this.wordsPerValue === 1 && isPackedNarrowly(width, isSigned)) {
        unpackInts(cursor, width, isSigned, words, start, start + count);
        return count;
      }
      unpackLongs(cursor, width, isSigned, words, start, end);
    } else if (form === PATCHED_BASE) {
      if (decodePatchedBase(cursor, width, words, start, count, this.wordsPerValue === 1)) return count;
    } else {
      // The first value, the first difference, and then the sizes of the others unless they are all alike.
      this.readVarint(start);
      cursor.varint(true);
      if (widthCode === 0) return this.continueSteps(start, count, cursor.low, cursor.high);
      if (count === 1) throw damaged('a run of differences has one value');
      fillSteps(words, start + 2, start + 4, cursor.low, cursor.high);
      unpackLongs(cursor, width, false, words, start + 4, end);
      accumulate(words, start + 4, end, cursor.high >> 31);
    }
    return this.finishLongs(start, count);
  }

  private readVarint(at: number): void {
    const { cursor, words } = this;
    cursor.varint(this.isSigned);
    words[at] = cursor.low;
    words[at + 1] = cursor.high;
  }

  /** Makes a run of equal steps from the long at `start`. */
  private continueSteps(start: number, count: number, stepLow: number, stepHigh: number): number {
    const { words } = this;
    if (this.wordsPerValue === 2) {
      fillSteps(words, start + 2, start + count * 2, stepLow, stepHigh);
      return count;
    }
    let value = words[start];
    const last = value + (stepHigh * TWO_TO_32 + (stepLow >>> 0)) * (count - 1);
    if (words[start + 1] !== value >> 31 || last > MAX_INT || last < -MAX_INT - 1) throw tooWide();
    if (stepLow === 0 && count > MAX_LOOPED_REPEATS) words.fill(value, start + 1, start + count);
    else
      for (let at = start + 1, end = start + count; at < end; at++) {
        value = (value + stepLow) | 0;
        words[at] = value;
      }
    return count;
  }

  private finishLongs(start: number, count: number): number {
    if (this.wordsPerValue === 1 && !narrow(this.words, start, count)) throw tooWide();
    return count;
  }
}

function tooWide(): Error {
  return damaged('an integer of 32 bits is out of range');
}
