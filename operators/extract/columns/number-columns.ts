import type { TypeOfKind } from '../../../src/core/column-type.ts';
import { MAX_STORED_DECIMAL_DIGITS } from '../../../src/core/field.ts';
import { isDigit, LOWER_CASE_BIT, LOWER_E, MINUS, PLUS, ZERO } from './bytes.ts';
import { type ColumnMemory, PRESENT } from './column.ts';
import { TypedColumn, UNREAD } from './typed-column.ts';

/** A double holds every whole number of this many digits, and every power of ten up to 22. */
const EXACT_DIGITS = 15;
export const POWERS_OF_TEN = Float64Array.from({ length: 23 }, (_, power) => Number(`1e${power}`));

export class Int32Column extends TypedColumn {
  private readonly minimum: number;
  private readonly maximum: number;

  constructor(memory: ColumnMemory, { bits, signed }: TypeOfKind<'integer'>) {
    super(memory);
    this.minimum = signed ? -(2 ** (bits - 1)) : 0;
    this.maximum = 2 ** (signed ? bits - 1 : bits) - 1;
  }

  read(bytes: Buffer, start: number, row: number): number {
    const negative = bytes[start] === MINUS;
    const first = negative ? start + 1 : start;
    let at = first;
    let value = 0;
    for (let byte = bytes[at]; isDigit(byte); byte = bytes[++at]) value = value * 10 + (byte - ZERO);
    if (negative) value = 0 - value;
    if (at === first || value < this.minimum || value > this.maximum) return UNREAD;
    this.setInt32(row, value);
    return at;
  }
}

/** The largest first 15 digits of a 19-digit number that surely fits in 63 bits. */
const LARGEST_HEAD = 922_337_203_685_476;

export class Int64Column extends TypedColumn {
  private readonly signed: boolean;
  private readonly largestHead: number;

  constructor(memory: ColumnMemory, { bits, signed }: TypeOfKind<'integer'>) {
    super(memory);
    this.signed = signed;
    this.largestHead = bits === 32 ? 2 ** 32 - 1 : Number.POSITIVE_INFINITY;
  }

  read(bytes: Buffer, start: number, row: number): number {
    const negative = bytes[start] === MINUS;
    const first = negative ? start + 1 : start;
    const headEnd = first + EXACT_DIGITS;
    let at = first;
    let head = 0;
    for (let byte = bytes[at]; isDigit(byte) && at < headEnd; byte = bytes[++at]) {
      head = head * 10 + (byte - ZERO);
    }
    let tail = 0;
    let factor = 1;
    for (let byte = bytes[at]; isDigit(byte); byte = bytes[++at]) {
      tail = tail * 10 + (byte - ZERO);
      factor *= 10;
    }
    if (at === first || (negative && !this.signed) || head * factor + tail > this.largestHead) return UNREAD;
    if (factor > 10_000 || (factor === 10_000 && head > LARGEST_HEAD)) return UNREAD;
    this.setInt64(row, negative ? 0 - head : head, factor, negative ? 0 - tail : tail);
    return at;
  }
}

export class DecimalColumn extends TypedColumn {
  private readonly scale: number;
  private readonly wholeLimit: number;
  private readonly point: number;

  constructor(memory: ColumnMemory, { precision, scale }: TypeOfKind<'decimal'>, point: number) {
    super(memory);
    this.scale = scale;
    this.point = point;
    const wholeDigits = Math.min(precision, MAX_STORED_DECIMAL_DIGITS) - scale;
    this.wholeLimit = POWERS_OF_TEN[Math.min(wholeDigits, EXACT_DIGITS)];
  }

  read(bytes: Buffer, start: number, row: number): number {
    const negative = bytes[start] === MINUS;
    const first = negative ? start + 1 : start;
    let at = first;
    let whole = 0;
    for (let byte = bytes[at]; isDigit(byte); byte = bytes[++at]) whole = whole * 10 + (byte - ZERO);
    if (at === first || whole >= this.wholeLimit) return UNREAD;
    let fraction = 0;
    if (bytes[at] === this.point) {
      const fractionStart = ++at;
      for (let byte = bytes[at]; isDigit(byte); byte = bytes[++at]) {
        fraction = fraction * 10 + (byte - ZERO);
      }
      const digits = at - fractionStart;
      if (digits === 0 || digits > this.scale) return UNREAD;
      fraction *= POWERS_OF_TEN[this.scale - digits];
      if (fraction > Number.MAX_SAFE_INTEGER) return UNREAD;
    }
    const factor = POWERS_OF_TEN[this.scale];
    this.setInt64(row, negative ? 0 - whole : whole, factor, negative ? 0 - fraction : fraction);
    return at;
  }
}

const SMALLEST_NORMAL_FLOAT = 2 ** -126;
/** The low bits of a double that a float has no room for, and their value halfway between two. */
const DROPPED_BITS = 0x1fffffff;
const HALFWAY = 0x10000000;

export class FloatColumn extends TypedColumn {
  private readonly single: boolean;
  private readonly point: number;

  constructor(memory: ColumnMemory, { bits }: TypeOfKind<'float'>, point: number) {
    super(memory);
    this.single = bits === 32;
    this.point = point;
  }

  read(bytes: Buffer, start: number, row: number): number {
    const negative = bytes[start] === MINUS;
    const first = negative ? start + 1 : start;
    let at = first;
    let digits = 0;
    for (let byte = bytes[at]; isDigit(byte); byte = bytes[++at]) digits = digits * 10 + (byte - ZERO);
    if (at === first) return UNREAD;
    let places = 0;
    if (bytes[at] === this.point) {
      const fractionStart = ++at;
      for (let byte = bytes[at]; isDigit(byte); byte = bytes[++at]) {
        digits = digits * 10 + (byte - ZERO);
      }
      places = at - fractionStart;
      if (places === 0) return UNREAD;
    }
    const hasExponent = (bytes[at] | LOWER_CASE_BIT) === LOWER_E;
    if (hasExponent || digits > Number.MAX_SAFE_INTEGER || places >= POWERS_OF_TEN.length) {
      return this.readLong(bytes, start, at, hasExponent, row);
    }
    // Both operands are exact, so the quotient is correctly rounded.
    const value = digits / POWERS_OF_TEN[places];
    return this.set(row, negative ? -value : value) ? at : UNREAD;
  }

  private readLong(bytes: Buffer, start: number, mantissaEnd: number, hasExponent: boolean, row: number): number {
    let at = mantissaEnd;
    if (hasExponent) {
      at += bytes[at + 1] === MINUS || bytes[at + 1] === PLUS ? 2 : 1;
      if (!isDigit(bytes[at])) return UNREAD;
      while (isDigit(bytes[at])) at++;
    }
    const value = Number(bytes.toString('latin1', start, at).replace(',', '.'));
    return Number.isFinite(value) && this.set(row, value) ? at : UNREAD;
  }

  private set(row: number, value: number): boolean {
    this.view.setFloat64(row * 8, value, true);
    this.states[row] = PRESENT;
    if (!this.single || value === 0) return true;
    // Rounding to a double and then to a float is wrong only from halfway between two floats.
    const isHalfway = (this.view.getInt32(row * 8, true) & DROPPED_BITS) === HALFWAY;
    return !isHalfway && Math.abs(value) >= SMALLEST_NORMAL_FLOAT && Number.isFinite(Math.fround(value));
  }
}
