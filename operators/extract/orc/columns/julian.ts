import { SECONDS_PER_DAY } from '../../columns/calendar.ts';

/** 15 October 1582, in days since 1970. */
export const FIRST_GREGORIAN_DAY = -141_427;
export const NO_SUCH_DAY = 'is on a 29 February that only the Julian calendar has';

/** 1 March of the year 0 in the Julian calendar. Years that start in March end with their leap day. */
const JULIAN_ORIGIN = -719_470;
const DAYS_PER_FOUR_YEARS = 1461;

/** The day that has, in the Gregorian calendar, the date that this one has in the Julian. NaN if there is none. */
export function gregorianDay(julianDay: number): number {
  const days = julianDay - JULIAN_ORIGIN;
  const year = Math.floor((days * 4 + 3) / DAYS_PER_FOUR_YEARS);
  const isLeapDay = days - Math.floor((year * DAYS_PER_FOUR_YEARS) / 4) === 365;
  if (isLeapDay && (year + 1) % 100 === 0 && (year + 1) % 400 !== 0) return Number.NaN;
  return julianDay + 2 - Math.floor(year / 100) + Math.floor(year / 400);
}

export function gregorianSeconds(julianSeconds: number): number {
  const day = Math.floor(julianSeconds / SECONDS_PER_DAY);
  return julianSeconds + (gregorianDay(day) - day) * SECONDS_PER_DAY;
}
