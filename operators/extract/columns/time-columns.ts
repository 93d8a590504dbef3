import type { TypeOfKind } from '../../../src/core/column-type.ts';
import type { DigitLayout, TimeUnit } from '../../../src/core/field.ts';
import { COLON, isDigit, MINUS, PLUS, POINT, SPACE, UPPER_T, UPPER_Z, ZERO } from './bytes.ts';
import { dayNumber, INVALID, SECONDS_PER_DAY, secondOfDay } from './calendar.ts';
import type { ColumnMemory } from './column.ts';
import { POWERS_OF_TEN } from './number-columns.ts';
import { TypedColumn, UNREAD } from './typed-column.ts';

const DATE_LENGTH = 'yyyy-mm-dd'.length;
const DATE_TIME_LENGTH = 'yyyy-mm-ddThh:mm:ss'.length;
const OFFSET_LENGTH = '+hh:mm'.length;
const NANOSECOND_DIGITS = 9;
const LARGEST_OFFSET_SECONDS = 18 * 3600;
/** 64 bits of nanoseconds reach a little further than this from 1970. */
const NANOSECOND_RANGE_SECONDS = 9_200_000_000;

/** Negative enough, where there are no two digits, to spoil any number made from it. */
function twoDigits(bytes: Buffer, at: number): number {
  const tens = bytes[at] - ZERO;
  const ones = bytes[at + 1] - ZERO;
  return tens >>> 0 < 10 && ones >>> 0 < 10 ? tens * 10 + ones : -10_000;
}

function isoDay(bytes: Buffer, at: number): number {
  if (bytes[at + 4] !== MINUS || bytes[at + 7] !== MINUS) return INVALID;
  const year = twoDigits(bytes, at) * 100 + twoDigits(bytes, at + 2);
  return dayNumber(year, twoDigits(bytes, at + 5), twoDigits(bytes, at + 8));
}

export class IsoDateColumn extends TypedColumn {
  read(bytes: Buffer, at: number, row: number): number {
    const day = isoDay(bytes, at);
    if (day === INVALID) return UNREAD;
    this.setInt32(row, day);
    return at + DATE_LENGTH;
  }
}

abstract class InstantColumn extends TypedColumn {
  private readonly digits: number;

  constructor(memory: ColumnMemory, digits: number) {
    super(memory);
    this.digits = digits;
  }

  /** A fraction beyond the column's precision is cut off. */
  protected setInstant(row: number, seconds: number, nanoseconds: number): boolean {
    const { digits } = this;
    if (digits === NANOSECOND_DIGITS && Math.abs(seconds) > NANOSECOND_RANGE_SECONDS) return false;
    const fraction = Math.floor(nanoseconds / POWERS_OF_TEN[NANOSECOND_DIGITS - digits]);
    this.setInt64(row, seconds, POWERS_OF_TEN[digits], fraction);
    return true;
  }
}

export class IsoTimestampColumn extends InstantColumn {
  read(bytes: Buffer, start: number, row: number): number {
    const day = isoDay(bytes, start);
    if (day === INVALID) return UNREAD;
    const separator = bytes[start + DATE_LENGTH];
    if (separator !== UPPER_T && separator !== SPACE) {
      return this.setInstant(row, day * SECONDS_PER_DAY, 0) ? start + DATE_LENGTH : UNREAD;
    }
    if (bytes[start + 13] !== COLON || bytes[start + 16] !== COLON) return UNREAD;
    let time = secondOfDay(twoDigits(bytes, start + 11), twoDigits(bytes, start + 14), twoDigits(bytes, start + 17));
    if (time === INVALID) return UNREAD;

    let at = start + DATE_TIME_LENGTH;
    let nanoseconds = 0;
    if (bytes[at] === POINT) {
      const first = ++at;
      for (let byte = bytes[at]; isDigit(byte); byte = bytes[++at]) {
        nanoseconds = nanoseconds * 10 + (byte - ZERO);
      }
      if (at === first || at - first > NANOSECOND_DIGITS) return UNREAD;
      nanoseconds *= POWERS_OF_TEN[NANOSECOND_DIGITS - (at - first)];
    }

    const zone = bytes[at];
    if (zone === UPPER_Z) {
      at++;
    } else if (zone === PLUS || zone === MINUS) {
      const offset = secondOfDay(twoDigits(bytes, at + 1), twoDigits(bytes, at + 4), 0);
      if (bytes[at + 3] !== COLON || offset === INVALID || offset > LARGEST_OFFSET_SECONDS) return UNREAD;
      time += zone === PLUS ? -offset : offset;
      at += OFFSET_LENGTH;
    }
    return this.setInstant(row, day * SECONDS_PER_DAY + time, nanoseconds) ? at : UNREAD;
  }
}

const UNITS: readonly TimeUnit[] = ['year', 'month', 'day', 'hour', 'minute', 'second', 'fraction'];
const FRACTION = UNITS.indexOf('fraction');
const LITERAL = -1;

/** A date or timestamp in a stated pattern. */
export class LayoutColumn extends InstantColumn {
  /** Three numbers a step: a unit with its least and most digits, or `LITERAL` and its byte. */
  private readonly steps: Int32Array;
  private readonly units = Int32Array.of(0, 1, 1, 0, 0, 0, 0);
  private readonly isDate: boolean;

  constructor(memory: ColumnMemory, type: TypeOfKind<'date' | 'timestamp'>, layout: DigitLayout) {
    super(memory, type.kind === 'timestamp' ? type.digits : 0);
    this.isDate = type.kind === 'date';
    this.steps = Int32Array.from(
      layout.flatMap((step) =>
        'literal' in step ? [LITERAL, step.literal, 0] : [UNITS.indexOf(step.unit), step.minDigits, step.maxDigits],
      ),
    );
  }

  read(bytes: Buffer, start: number, row: number): number {
    const { steps, units } = this;
    let at = start;
    for (let step = 0; step < steps.length; step += 3) {
      const unit = steps[step];
      if (unit === LITERAL) {
        if (bytes[at++] !== steps[step + 1]) return UNREAD;
        continue;
      }
      const first = at;
      const limit = at + steps[step + 2];
      let value = 0;
      for (let byte = bytes[at]; at < limit && isDigit(byte); byte = bytes[++at]) {
        value = (value * 10 + (byte - ZERO)) | 0;
      }
      if (at - first < steps[step + 1]) return UNREAD;
      units[unit] = unit === FRACTION ? value * POWERS_OF_TEN[NANOSECOND_DIGITS - (at - first)] : value;
    }
    const day = dayNumber(units[0], units[1], units[2]);
    const time = secondOfDay(units[3], units[4], units[5]);
    if (day === INVALID || time === INVALID) return UNREAD;
    if (!this.isDate) return this.setInstant(row, day * SECONDS_PER_DAY + time, units[FRACTION]) ? at : UNREAD;
    if (time !== 0 || units[FRACTION] !== 0) return UNREAD;
    this.setInt32(row, day);
    return at;
  }
}
