export const SECONDS_PER_DAY = 86_400;

/** What the functions here give for a date or time that does not exist. */
export const INVALID = -1_000_000_000;

const DAYS_BEFORE_1970 = 719_162;
const DAYS_BEFORE_MONTH = Int32Array.of(0, 31, 59, 90, 120, 151, 181, 212, 243, 273, 304, 334, 365);

/** For each year to 10000, the days from 1970 to its start in the proleptic Gregorian calendar. */
const YEAR_STARTS = new Int32Array(10_001).map((_, year) => {
  const years = year - 1;
  return years * 365 + (years >> 2) - ((years / 100) | 0) + ((years / 400) | 0) - DAYS_BEFORE_1970;
});

/** Days since 1970. The year has four digits at most. */
export function dayNumber(year: number, month: number, day: number): number {
  if (year < 1 || month < 1 || month > 12 || day < 1) return INVALID;
  const start = YEAR_STARTS[year];
  const leapDay = YEAR_STARTS[year + 1] - start - 365;
  const before = DAYS_BEFORE_MONTH[month - 1] + (month > 2 ? leapDay : 0);
  return before + day > DAYS_BEFORE_MONTH[month] + (month > 1 ? leapDay : 0) ? INVALID : start + before + day - 1;
}

export function secondOfDay(hour: number, minute: number, second: number): number {
  return hour >>> 0 < 24 && minute >>> 0 < 60 && second >>> 0 < 60 ? hour * 3600 + minute * 60 + second : INVALID;
}
