import type { TypeOfKind } from '../../../src/core/column-type.ts';
import { MAX_STORED_DECIMAL_DIGITS } from '../../../src/core/field.ts';
import { arenaBytes, arenaDoubles, arenaInts, storeLong } from './arena.ts';
import { isDigit, LOWER_CASE_BIT, LOWER_E, MINUS, PLUS, ZERO } from './bytes.ts';
import type { ColumnMemory } from './column.ts';
import { longDouble } from './long-double.ts';
import { EXACT_DIGITS, POWERS_OF_TEN } from './powers-of-ten.ts';
import { PRESENT, UNREAD } from './states.ts';
import { TypedColumn } from './typed-column.ts';

// In these loops `digit >>> 0 < 10` tests both ends of the range at once.

export class Int32Column extends TypedColumn {
  private readonly minimum: number;
  private readonly maximum: number;

  constructor(memory: ColumnMemory, { bits, signed }: TypeOfKind<'integer'>) {
    super(memory);
    this.minimum = signed ? -(2 ** (bits - 1)) | 0 : 0;
    this.maximum = (2 ** (signed ? bits - 1 : bits) - 1) | 0;
  }

  read(bytes: Buffer, start: number, row: number): number {
    const negative = bytes[start] === MINUS;
    const first = negative ? start + 1 : start;
    let at = first;
    let value = 0;
    for (let digit = bytes[at] - ZERO; digit >>> 0 < 10; digit = bytes[++at] - ZERO) value = value * 10 + digit;
    if (negative) value = 0 - value;
    if (at === first || value < this.minimum || value > this.maximum) return UNREAD;
    arenaInts[this.valueBase + row] = value;
    arenaBytes[this.stateBase + row] = PRESENT;
    return at;
  }
}

/** The largest first 15 digits of a 19-digit number that surely fits in 63 bits. */
const LARGEST_HEAD = 922_337_203_685_476;

export class Int64Column extends TypedColumn {
  private readonly signed: boolean;
  private readonly isUnsigned32: boolean;

  constructor(memory: ColumnMemory, { bits, signed }: TypeOfKind<'integer'>) {
    super(memory);
    this.signed = signed;
    this.isUnsigned32 = bits === 32;
  }

  read(bytes: Buffer, start: number, row: number): number {
    const negative = bytes[start] === MINUS;
    const first = negative ? start + 1 : start;
    let at = first;
    let head = 0;
    let tail = 0;
    let factor = 1;
    for (let digit = bytes[at] - ZERO; digit >>> 0 < 10; digit = bytes[++at] - ZERO) {
      if (at - first < EXACT_DIGITS) head = head * 10 + digit;
      else {
        if (factor === 10_000) return UNREAD;
        tail = tail * 10 + digit;
        factor *= 10;
      }
    }
    if (at === first || (negative && !this.signed) || (factor === 10_000 && head > LARGEST_HEAD)) return UNREAD;
    if (this.isUnsigned32 && head * factor + tail >= 2 ** 32) return UNREAD;
    storeLong(this.valueBase + row, negative ? 0 - head : head, factor, negative ? 0 - tail : tail);
    arenaBytes[this.stateBase + row] = PRESENT;
    return at;
  }
}

export class DecimalColumn extends TypedColumn {
  private readonly scale: number;
  private readonly wholeDigits: number;
  private readonly point: number;

  constructor(memory: ColumnMemory, { precision, scale }: TypeOfKind<'decimal'>, point: number) {
    super(memory);
    this.scale = scale;
    this.point = point;
    this.wholeDigits = Math.min(Math.min(precision, MAX_STORED_DECIMAL_DIGITS) - scale, EXACT_DIGITS);
  }

  read(bytes: Buffer, start: number, row: number): number {
    const negative = bytes[start] === MINUS;
    const first = negative ? start + 1 : start;
    let at = first;
    let whole = 0;
    for (let digit = bytes[at] - ZERO; digit >>> 0 < 10; digit = bytes[++at] - ZERO) whole = whole * 10 + digit;
    if (at === first || whole >= POWERS_OF_TEN[this.wholeDigits]) return UNREAD;
    let fraction = 0;
    if (bytes[at] === this.point) {
      const fractionStart = ++at;
      for (let digit = bytes[at] - ZERO; digit >>> 0 < 10; digit = bytes[++at] - ZERO) fraction = fraction * 10 + digit;
      const digits = at - fractionStart;
      if (digits === 0 || digits > this.scale) return UNREAD;
      fraction *= POWERS_OF_TEN[this.scale - digits];
      if (fraction > Number.MAX_SAFE_INTEGER) return UNREAD;
    }
    storeLong(
      this.valueBase + row,
      negative ? 0 - whole : whole,
      POWERS_OF_TEN[this.scale],
      negative ? 0 - fraction : fraction,
    );
    arenaBytes[this.stateBase + row] = PRESENT;
    return at;
  }
}

export class DoubleColumn extends TypedColumn {
  private readonly point: number;

  constructor(memory: ColumnMemory, point: number) {
    super(memory);
    this.point = point;
  }

  read(bytes: Buffer, start: number, row: number): number {
    const negative = bytes[start] === MINUS;
    const first = negative ? start + 1 : start;
    let at = first;
    let digits = 0;
    for (let digit = bytes[at] - ZERO; digit >>> 0 < 10; digit = bytes[++at] - ZERO) digits = digits * 10 + digit;
    if (at === first) return UNREAD;
    let places = 0;
    if (bytes[at] === this.point) {
      const fractionStart = ++at;
      for (let digit = bytes[at] - ZERO; digit >>> 0 < 10; digit = bytes[++at] - ZERO) digits = digits * 10 + digit;
      places = at - fractionStart;
      if (places === 0) return UNREAD;
    }
    arenaBytes[this.stateBase + row] = PRESENT;
    if ((bytes[at] | LOWER_CASE_BIT) === LOWER_E || digits > 9e15 || places > 22)
      return this.readLong(bytes, start, at, places, row);
    // Both operands are exact, so the quotient is correctly rounded.
    const value = digits / POWERS_OF_TEN[places];
    arenaDoubles[this.valueBase + row] = negative ? -value : value;
    return at;
  }

  private readLong(bytes: Buffer, start: number, mantissaEnd: number, places: number, row: number): number {
    let at = mantissaEnd;
    let exponent = 0;
    if ((bytes[at] | LOWER_CASE_BIT) === LOWER_E) {
      const sign = bytes[at + 1];
      at += sign === MINUS || sign === PLUS ? 2 : 1;
      if (!isDigit(bytes[at])) return UNREAD;
      while (isDigit(bytes[at])) exponent = exponent * 10 + bytes[at++] - ZERO;
      if (sign === MINUS) exponent = 0 - exponent;
    }
    let value = longDouble(bytes, start, mantissaEnd, places - exponent);
    if (Number.isNaN(value)) value = Number(bytes.toString('latin1', start, at).replace(',', '.'));
    else if (bytes[start] === MINUS) value = -value;
    arenaDoubles[this.valueBase + row] = value;
    return Number.isFinite(value) ? at : UNREAD;
  }
}

const SMALLEST_NORMAL_FLOAT = 2 ** -126;
/** The low bits of a double that a float has no room for, and their value halfway between two. */
const DROPPED_BITS = 0x1fffffff;
const HALFWAY = 0x10000000;

/** Whether the double at this index rounds to the float that its text would. That fails only from halfway between two. */
export function isPlainFloat(index: number): boolean {
  const size = Math.abs(arenaDoubles[index]);
  const isPlain =
    size >= SMALLEST_NORMAL_FLOAT &&
    Number.isFinite(Math.fround(size)) &&
    (arenaInts[index * 2] & DROPPED_BITS) !== HALFWAY;
  return isPlain || size === 0;
}

/** Holds doubles, which are rounded again to floats. */
export class FloatColumn extends DoubleColumn {
  override read(bytes: Buffer, start: number, row: number): number {
    const end = super.read(bytes, start, row);
    return isPlainFloat(this.valueBase + row) ? end : UNREAD;
  }
}
