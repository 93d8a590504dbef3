import type { ColumnType } from '../../../src/core/column-type.ts';
import type { Vector } from '../../../src/core/vector.ts';
import { COLON, MINUS, PLUS, POINT, SPACE, ZERO } from '../../extract/columns/bytes.ts';
import { SECONDS_PER_DAY } from '../../extract/columns/calendar.ts';

// Dates and timestamps, spelled as DuckDB spells them. All go into one buffer, which becomes one string to cut them from.

const LARGEST_WORD = 0x7fffffff;
const DAYS_PER_ERA = 146_097;
/** From the first of March in the year 0, where an era of 400 years starts. */
const DAYS_TO_1970 = 719_468;
const LONGEST = '5877642-06-25 (BC) 00:00:00.000000000+00'.length;

export function instantsOf({ data, nulls }: Vector, type: ColumnType, count: number): string[] {
  const isDate = type.kind !== 'timestamp';
  const words = new Int32Array(data.buffer, data.byteOffset, isDate ? count : count * 2);
  const digits = isDate ? 0 : type.digits;
  const [unit, isZoned] = [10 ** digits, !isDate && type.zoned];
  const bytes = Buffer.allocUnsafe(count * LONGEST);
  const ends = new Int32Array(count + 1);
  for (let row = 0, at = 0; row < count; ends[++row] = at) {
    if (nulls !== undefined && nulls[row] !== 0) continue;
    const high = words[isDate ? row : row * 2 + 1];
    const low = isDate ? 0 : words[row * 2];
    if (isDate ? high === LARGEST_WORD : high === LARGEST_WORD && low === -1) at += bytes.write('infinity', at);
    else if (isDate ? high === -LARGEST_WORD : high === ~LARGEST_WORD && low === 1) at += bytes.write('-infinity', at);
    else if (isDate) at = putDate(bytes, at, high);
    else {
      at = putTimestamp(bytes, at, high, low, unit, digits);
      if (isZoned) at = putPair(bytes, at, PLUS, 0);
    }
  }
  const all = bytes.toString('latin1', 0, ends[count]);
  const texts = new Array<string>(count);
  for (let row = 0; row < count; row++) texts[row] = all.slice(ends[row], ends[row + 1]);
  return texts;
}

function putTimestamp(bytes: Buffer, start: number, high: number, low: number, unit: number, digits: number): number {
  // A long division in two steps, since a double cannot hold all 64 bits.
  const upper = high * 0x10000 + (low >>> 16);
  const quotient = Math.floor(upper / unit);
  const rest = (upper - quotient * unit) * 0x10000 + (low & 0xffff);
  const more = Math.floor(rest / unit);
  const fraction = (rest - more * unit) | 0;
  const seconds = quotient * 0x10000 + more;
  const day = Math.floor(seconds / SECONDS_PER_DAY);
  const second = (seconds - day * SECONDS_PER_DAY) | 0;

  let at = putDate(bytes, start, day | 0);
  at = putPair(bytes, at, SPACE, (second / 3600) | 0);
  at = putPair(bytes, at, COLON, ((second / 60) | 0) % 60);
  at = putPair(bytes, at, COLON, second % 60);
  if (fraction === 0) return at;
  bytes[at] = POINT;
  at = putDigits(bytes, at + 1, fraction, digits);
  while (bytes[at - 1] === ZERO) at--;
  return at;
}

/** Years are counted from March here, which puts a leap day at a year's end. */
function putDate(bytes: Buffer, start: number, days: number): number {
  const era = Math.floor((days + DAYS_TO_1970) / DAYS_PER_ERA) | 0;
  const dayOfEra = (days + DAYS_TO_1970 - era * DAYS_PER_ERA) | 0;
  const leapDays = ((dayOfEra / 1460) | 0) - ((dayOfEra / 36_524) | 0) + ((dayOfEra / (DAYS_PER_ERA - 1)) | 0);
  const yearOfEra = ((dayOfEra - leapDays) / 365) | 0;
  const dayOfYear = dayOfEra - (yearOfEra * 365 + (yearOfEra >> 2) - ((yearOfEra / 100) | 0));
  const fromMarch = ((dayOfYear * 5 + 2) / 153) | 0;
  const year = era * 400 + yearOfEra + (fromMarch < 10 ? 0 : 1);
  const shown = year > 0 ? year : 1 - year;

  let at = putDigits(bytes, start, shown, shown < 10_000 ? 4 : String(shown).length);
  at = putPair(bytes, at, MINUS, fromMarch < 10 ? fromMarch + 3 : fromMarch - 9);
  at = putPair(bytes, at, MINUS, dayOfYear - (((fromMarch * 153 + 2) / 5) | 0) + 1);
  return year > 0 ? at : at + bytes.write(' (BC)', at);
}

function putPair(bytes: Buffer, at: number, before: number, value: number): number {
  const tens = (value / 10) | 0;
  bytes[at] = before;
  bytes[at + 1] = ZERO + tens;
  bytes[at + 2] = ZERO + value - tens * 10;
  return at + 3;
}

function putDigits(bytes: Buffer, start: number, value: number, digits: number): number {
  for (let at = start + digits - 1, rest = value; at >= start; at--) {
    const tens = (rest / 10) | 0;
    bytes[at] = ZERO + rest - tens * 10;
    rest = tens;
  }
  return start + digits;
}
