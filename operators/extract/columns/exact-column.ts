import type { ColumnType } from '../../../src/core/column-type.ts';
import { arenaDoubles } from './arena.ts';
import { isDigit, LOWER_CASE_BIT, LOWER_E, MINUS, ZERO } from './bytes.ts';
import type { ColumnMemory } from './column.ts';
import { EXACT_DIGITS } from './powers-of-ten.ts';
import { UNREAD } from './states.ts';
import { TypedColumn } from './typed-column.ts';

const EXACT_FLOAT_DIGITS = 6;

/** Reads as another column of numbers in the same memory does, but declines a leading zero and what a float may round. */
export class ExactColumn extends TypedColumn {
  private readonly inner: TypedColumn;
  /** 0 unless it is of floats. */
  private readonly floatDigits: number;

  constructor(memory: ColumnMemory, inner: TypedColumn, type: ColumnType) {
    super(memory);
    this.inner = inner;
    this.floatDigits = type.kind === 'float' ? (type.bits === 32 ? EXACT_FLOAT_DIGITS : EXACT_DIGITS) : 0;
  }

  read(bytes: Buffer, start: number, row: number): number {
    const first = bytes[start] === MINUS ? start + 1 : start;
    if (bytes[first] === ZERO && isDigit(bytes[first + 1])) return UNREAD;
    const end = this.inner.read(bytes, start, row);
    if (this.floatDigits === 0 || end === UNREAD) return end;
    let isShort = end - first <= this.floatDigits;
    for (let at = first; isShort && at < end; at++) isShort = (bytes[at] | LOWER_CASE_BIT) !== LOWER_E;
    if (isShort) return end;
    const isShortestDouble =
      this.floatDigits === EXACT_DIGITS &&
      String(arenaDoubles[this.valueBase + row]) === bytes.toString('latin1', start, end);
    return isShortestDouble ? end : UNREAD;
  }
}
