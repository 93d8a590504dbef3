import type { TypeOfKind } from '../../../src/core/column-type.ts';
import type { DigitLayout, TimeUnit } from '../../../src/core/field.ts';
import { arenaBytes, arenaInts, storeLong } from './arena.ts';
import { COLON, MINUS, PLUS, POINT, SPACE, UPPER_T, UPPER_Z, ZERO } from './bytes.ts';
import { dayNumber, INVALID, SECONDS_PER_DAY, secondOfDay } from './calendar.ts';
import type { ColumnMemory } from './column.ts';
import { POWERS_OF_TEN } from './powers-of-ten.ts';
import { PRESENT, UNREAD } from './states.ts';
import { TypedColumn } from './typed-column.ts';

const LARGEST_OFFSET_SECONDS = 18 * 3600;
/** 64 bits of nanoseconds reach a little further than this from 1970. */
export const NANOSECOND_RANGE_DAYS = 106_000;
const SCALES = Int32Array.from(POWERS_OF_TEN.subarray(0, 10));

/** Negative enough, where there are no two digits, to spoil any number made from it. */
function twoDigits(bytes: Buffer, at: number): number {
  const tens = bytes[at] - ZERO;
  const ones = bytes[at + 1] - ZERO;
  return tens >>> 0 < 10 && ones >>> 0 < 10 ? tens * 10 + ones : -10_000;
}

/** Reads `yyyy-mm-dd`. */
function isoDay(bytes: Buffer, at: number): number {
  if (bytes[at + 4] !== MINUS || bytes[at + 7] !== MINUS) return INVALID;
  return dayNumber(
    twoDigits(bytes, at) * 100 + twoDigits(bytes, at + 2),
    twoDigits(bytes, at + 5),
    twoDigits(bytes, at + 8),
  );
}

/** Stores a timestamp that has `digits` of fraction. More than that is cut off. */
function storeInstant(index: number, digits: number, day: number, second: number, nanoseconds: number): boolean {
  storeLong(index, day * SECONDS_PER_DAY + second, SCALES[digits], (nanoseconds / SCALES[9 - digits]) | 0);
  return digits < 9 || Math.abs(day) < NANOSECOND_RANGE_DAYS;
}

export class IsoDateColumn extends TypedColumn {
  read(bytes: Buffer, at: number, row: number): number {
    const day = isoDay(bytes, at);
    arenaInts[this.valueBase + row] = day;
    arenaBytes[this.stateBase + row] = PRESENT;
    return day === INVALID ? UNREAD : at + 10;
  }
}

/** Reads `yyyy-mm-dd[Thh:mm:ss[.f][Z|+hh:mm]]`. */
export class IsoTimestampColumn extends TypedColumn {
  private readonly digits: number;

  constructor(memory: ColumnMemory, digits: number) {
    super(memory);
    this.digits = digits;
  }

  read(bytes: Buffer, start: number, row: number): number {
    const day = isoDay(bytes, start);
    if (day === INVALID) return UNREAD;
    let at = start + 10;
    let second = 0;
    let nanoseconds = 0;
    if (bytes[at] === UPPER_T || bytes[at] === SPACE) {
      second = secondOfDay(twoDigits(bytes, at + 1), twoDigits(bytes, at + 4), twoDigits(bytes, at + 7));
      if (second === INVALID || bytes[at + 3] !== COLON || bytes[at + 6] !== COLON) return UNREAD;
      at += 9;
      if (bytes[at] === POINT) {
        const first = ++at;
        for (let digit = bytes[at] - ZERO; digit >>> 0 < 10; digit = bytes[++at] - ZERO)
          nanoseconds = (nanoseconds * 10 + digit) | 0;
        if (at === first || at - first > 9) return UNREAD;
        nanoseconds *= SCALES[9 - (at - first)];
      }
      const zone = bytes[at];
      if (zone === UPPER_Z) {
        at++;
      } else if (zone === PLUS || zone === MINUS) {
        const offset = secondOfDay(twoDigits(bytes, at + 1), twoDigits(bytes, at + 4), 0);
        if (bytes[at + 3] !== COLON || offset === INVALID || offset > LARGEST_OFFSET_SECONDS) return UNREAD;
        second += zone === PLUS ? 0 - offset : offset;
        at += 6;
      }
    }
    arenaBytes[this.stateBase + row] = PRESENT;
    return storeInstant(this.valueBase + row, this.digits, day, second, nanoseconds) ? at : UNREAD;
  }
}

/** A date whose pattern has a fixed place for each digit, as `yyyyMMdd` and `dd/MM/yyyy` do. */
export class FixedDateColumn extends TypedColumn {
  private readonly yearAt: number;
  private readonly monthAt: number;
  private readonly dayAt: number;
  private readonly length: number;
  /** Pairs of an offset and the byte that must be there. */
  private readonly literals: Int32Array;

  static fits(layout: DigitLayout): boolean {
    const units = layout.flatMap((step) => ('unit' in step ? [step.minDigits === step.maxDigits && step.unit] : []));
    return units.sort().join() === 'day,month,year';
  }

  constructor(memory: ColumnMemory, layout: DigitLayout) {
    super(memory);
    const offsets = [0];
    for (const step of layout) offsets.push(offsets[offsets.length - 1] + ('unit' in step ? step.maxDigits : 1));
    const offsetOf = (unit: TimeUnit): number =>
      offsets[layout.findIndex((step) => 'unit' in step && step.unit === unit)];
    this.yearAt = offsetOf('year');
    this.monthAt = offsetOf('month');
    this.dayAt = offsetOf('day');
    this.length = offsets[layout.length];
    this.literals = Int32Array.from(
      layout.flatMap((step, index) => ('literal' in step ? [offsets[index], step.literal] : [])),
    );
  }

  read(bytes: Buffer, at: number, row: number): number {
    const { literals } = this;
    for (let index = 0; index < literals.length; index += 2)
      if (bytes[at + literals[index]] !== literals[index + 1]) return UNREAD;
    const year = twoDigits(bytes, at + this.yearAt) * 100 + twoDigits(bytes, at + this.yearAt + 2);
    const day = dayNumber(year, twoDigits(bytes, at + this.monthAt), twoDigits(bytes, at + this.dayAt));
    arenaInts[this.valueBase + row] = day;
    arenaBytes[this.stateBase + row] = PRESENT;
    return day === INVALID ? UNREAD : at + this.length;
  }
}

const UNITS: readonly TimeUnit[] = ['year', 'month', 'day', 'hour', 'minute', 'second', 'fraction'];
const FRACTION = UNITS.indexOf('fraction');
const LITERAL = -1;

/** A date or timestamp in any pattern of digits and separators. */
export class LayoutColumn extends TypedColumn {
  /** Three numbers a step: a unit with its least and most digits, or `LITERAL` and its byte. */
  private readonly steps: Int32Array;
  private readonly units = Int32Array.of(0, 1, 1, 0, 0, 0, 0);
  /** Undefined for a date. */
  private readonly digits: number | undefined;

  constructor(memory: ColumnMemory, type: TypeOfKind<'date' | 'timestamp'>, layout: DigitLayout) {
    super(memory);
    this.digits = type.kind === 'timestamp' ? type.digits : undefined;
    this.steps = Int32Array.from(
      layout.flatMap((step) =>
        'literal' in step ? [LITERAL, step.literal, 0] : [UNITS.indexOf(step.unit), step.minDigits, step.maxDigits],
      ),
    );
  }

  read(bytes: Buffer, start: number, row: number): number {
    const { steps, units, digits } = this;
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
      for (let digit = bytes[at] - ZERO; at < limit && digit >>> 0 < 10; digit = bytes[++at] - ZERO)
        value = (value * 10 + digit) | 0;
      if (at - first < steps[step + 1]) return UNREAD;
      units[unit] = unit === FRACTION ? value * SCALES[9 - (at - first)] : value;
    }
    const day = dayNumber(units[0], units[1], units[2]);
    const second = secondOfDay(units[3], units[4], units[5]);
    if (day === INVALID || second === INVALID) return UNREAD;
    arenaBytes[this.stateBase + row] = PRESENT;
    if (digits !== undefined)
      return storeInstant(this.valueBase + row, digits, day, second, units[FRACTION]) ? at : UNREAD;
    arenaInts[this.valueBase + row] = day;
    return second === 0 && units[FRACTION] === 0 ? at : UNREAD;
  }
}
