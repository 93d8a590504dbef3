import { Failure } from '../../../src/core/errors.ts';
import { INLINE_TEXT_BYTES, TEXT_SLOT_BYTES, WORDS_PER_SLOT } from '../../../src/core/text-slot.ts';
import { bufferOf, type Vector } from '../../../src/core/vector.ts';
import { type Encoder, LENGTH_BYTES, NULL_LENGTH, wordsOf } from './encoder.ts';

const [ZERO, POINT, MINUS, PLUS] = Buffer.from('0.-+');
const HEADER_BYTES = 8;
const GROUP_DIGITS = 4;
const MOST_WHOLE_DIGITS = 131_072;
const MOST_SCALE = 16_383;
const MOST_GROUPS = 0xffff;
const Sign = { plus: 0, minus: 0x4000, nan: 0xc000, infinity: 0xd000, minusInfinity: 0xf000 };

/** One value of a column of numbers as text. A `numeric` is digits in base 10,000, aligned on its point. */
class Numeral {
  private readonly data: Buffer;
  private readonly heap: Buffer;
  private readonly slots: Int32Array;
  private text: Buffer;
  private first = 0;
  private end = 0;
  private sign = 0;
  private scale = 0;
  private wholeGroups = 0;
  /** The zeros that fill the first group. */
  private padding = 0;
  private groups = 0;

  constructor(vector: Vector) {
    this.data = bufferOf(vector.data);
    this.heap = bufferOf(vector.heap ?? vector.data);
    this.slots = wordsOf(vector);
    this.text = this.data;
  }

  /** Moves to a row, and gives the bytes of its binary form. */
  read(row: number): number {
    const length = this.slots[row * WORDS_PER_SLOT];
    const isInline = length <= INLINE_TEXT_BYTES;
    const text = isInline ? this.data : this.heap;
    const start = isInline ? row * TEXT_SLOT_BYTES + 4 : this.slots[row * WORDS_PER_SLOT + 2];
    const end = start + length;
    const first = text[start] === MINUS || text[start] === PLUS ? start + 1 : start;
    let [at, point] = [first, -1];
    for (; at < end; at++) {
      if (text[at] === POINT && point < 0) point = at;
      else if ((text[at] - ZERO) >>> 0 > 9) break;
    }
    const digits = at - first - (point < 0 ? 0 : 1);
    this.text = text;
    this.first = first;
    this.end = at;
    this.sign = text[start] === MINUS ? Sign.minus : Sign.plus;
    const exponent = at < end || digits <= 0 ? this.readRest(start, end, digits) : 0;
    const wholeDigits = (point < 0 ? digits : point - first) + exponent;
    this.padding = -wholeDigits & (GROUP_DIGITS - 1);
    this.wholeGroups = (wholeDigits + this.padding) / GROUP_DIGITS;
    this.groups = Math.ceil((this.padding + digits) / GROUP_DIGITS);
    this.scale = Math.max(0, digits - wholeDigits);
    if (wholeDigits > MOST_WHOLE_DIGITS || this.scale > MOST_SCALE || this.groups > MOST_GROUPS)
      throw new Failure('row', 'the number has more digits than a numeric can hold');
    return HEADER_BYTES + this.groups * 2;
  }

  write(output: DataView, start: number): void {
    const { text, end } = this;
    output.setUint16(start, this.groups);
    output.setInt16(start + 2, this.wholeGroups - 1);
    output.setUint16(start + 4, this.sign);
    output.setUint16(start + 6, this.scale);
    let [at, group, filled] = [start + HEADER_BYTES, 0, this.padding];
    for (let from = this.first; from < end || filled > 0; from++) {
      if (from < end && text[from] === POINT) continue;
      group = group * 10 + (from < end ? text[from] - ZERO : 0);
      if (++filled < GROUP_DIGITS) continue;
      output.setInt16(at, group);
      at += 2;
      group = filled = 0;
    }
  }

  /** Gives the exponent, or takes the sign from the name of what is no finite number. */
  private readRest(start: number, end: number, digits: number): number {
    const rest = this.text.toString('latin1', this.end, end).toLowerCase();
    if (digits > 0 && /^e[+-]?\d+$/.test(rest)) return Number(rest.slice(1));
    if (this.end > this.first || !/^(nan|inf|infinity)$/.test(rest))
      throw new Failure('row', `"${this.text.toString('utf8', start, Math.min(end, start + 100))}" is not a number`);
    this.sign = rest === 'nan' ? Sign.nan : this.sign === Sign.minus ? Sign.minusInfinity : Sign.infinity;
    return 0;
  }
}

/** From text, which is exact at any number of digits. */
export const numericEncoder: Encoder = {
  measure(vector, sizes) {
    const numeral = new Numeral(vector);
    for (let row = 0; row < sizes.length; row++)
      sizes[row] += LENGTH_BYTES + (vector.nulls?.[row] ? 0 : numeral.read(row));
  },
  write(vector, cursors, output) {
    const numeral = new Numeral(vector);
    for (let row = 0; row < cursors.length; row++) {
      const length = vector.nulls?.[row] ? NULL_LENGTH : numeral.read(row);
      output.setInt32(cursors[row], length);
      if (length > 0) numeral.write(output, cursors[row] + LENGTH_BYTES);
      cursors[row] += LENGTH_BYTES + Math.max(length, 0);
    }
  },
};
