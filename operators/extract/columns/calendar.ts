export const SECONDS_PER_DAY = 86_400;

/** What the functions here give for a date or time that does not exist. */
export const INVALID = -(2 ** 30);

const DAYS_BEFORE_MONTH = [0, 31, 59, 90, 120, 151, 181, 212, 243, 273, 304, 334, 365];
const DAYS_BEFORE_1970 = 719_162;

/** Days since 1970 in the proleptic Gregorian calendar. */
export function dayNumber(year: number, month: number, day: number): number {
  if (year < 1 || month < 1 || month > 12 || day < 1) return INVALID;
  const leapDay = (year & 3) === 0 && (year % 100 !== 0 || year % 400 === 0) ? 1 : 0;
  const before = DAYS_BEFORE_MONTH[month - 1];
  if (day > DAYS_BEFORE_MONTH[month] - before + (month === 2 ? leapDay : 0)) return INVALID;
  const years = year - 1;
  const leapDays = (years >> 2) - ((years / 100) | 0) + ((years / 400) | 0);
  return years * 365 + leapDays + before + (month > 2 ? leapDay : 0) + day - 1 - DAYS_BEFORE_1970;
}

export function secondOfDay(hour: number, minute: number, second: number): number {
  const isValid = hour >>> 0 < 24 && minute >>> 0 < 60 && second >>> 0 < 60;
  return isValid ? hour * 3600 + minute * 60 + second : INVALID;
}
