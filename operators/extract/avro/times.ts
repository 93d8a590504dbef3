import { COLON, MINUS, POINT, UPPER_T, UPPER_Z } from '../columns/bytes.ts';
import { SECONDS_PER_DAY } from '../columns/calendar.ts';
import type { Output } from '../columns/output.ts';
import { POWERS_OF_TEN } from '../columns/powers-of-ten.ts';
import { Unreadable } from '../json/children.ts';
import type { Cursor } from './cursor.ts';
import { floorDivide, latestLong } from './long.ts';
import type { SchemaOfKind } from './schema.ts';

/** The days since 1970 of the years 1 and 10000. */
export const FIRST_DAY = -719_162;
export const END_DAY = 2_932_897;

const date = new Date(0);

export function writeDay(output: Output, day: number): void {
  if (day < FIRST_DAY || day >= END_DAY) throw new Unreadable('a date is outside the years 1 to 9999');
  date.setTime(day * SECONDS_PER_DAY * 1000);
  output.digits(date.getUTCFullYear(), 4);
  output.byte(MINUS);
  output.digits(date.getUTCMonth() + 1, 2);
  output.byte(MINUS);
  output.digits(date.getUTCDate(), 2);
}

/** Reads a time or a timestamp, and writes it in ISO 8601. */
export function writeTime(output: Output, cursor: Cursor, schema: SchemaOfKind<'time' | 'timestamp'>): void {
  const perSecond = POWERS_OF_TEN[schema.digits];
  const perDay = perSecond * SECONDS_PER_DAY;
  const value = cursor.number();
  const isExact = Number.isSafeInteger(value);
  const day = isExact ? Math.floor(value / perDay) : Number(floorDivide(latestLong(), BigInt(perDay)));
  let ticks = value;
  if (schema.kind === 'timestamp') {
    ticks = isExact ? value - day * perDay : Number(latestLong() - BigInt(day) * BigInt(perDay));
    writeDay(output, day);
    output.byte(UPPER_T);
  } else if (value < 0 || !isExact) throw new Unreadable('a time of day is negative, or far too large');
  const seconds = Math.floor(ticks / perSecond);
  output.digits(Math.floor(seconds / 3600), 2);
  output.byte(COLON);
  output.digits(Math.floor(seconds / 60) % 60, 2);
  output.byte(COLON);
  output.digits(seconds % 60, 2);
  output.byte(POINT);
  output.digits(ticks - seconds * perSecond, schema.digits);
  if (schema.isZoned) output.byte(UPPER_Z);
}
