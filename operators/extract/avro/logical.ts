import type { Cursor } from './cursor.ts';

const SECONDS_PER_DAY = 86_400n;
/** The days since 1970 of the years 1 and 10000. */
const FIRST_DAY = -719_162n;
const END_DAY = 2_932_897n;
const MAX_DECIMAL_BYTES = 256;
const DIGITS = { millis: 3, micros: 6, nanos: 9 };

export type FromLong = (value: bigint, cursor: Cursor) => string;

function divide(value: bigint, unit: bigint): [whole: bigint, rest: bigint] {
  const rest = ((value % unit) + unit) % unit;
  return [(value - rest) / unit, rest];
}

function dayText(day: bigint, cursor: Cursor): string {
  if (day >= FIRST_DAY && day < END_DAY)
    return new Date(Number(day * SECONDS_PER_DAY) * 1000).toISOString().slice(0, 10);
  cursor.inexact ??= 'a date is outside the years 1 to 9999';
  return '';
}

function timeText(ticks: bigint, digits: number): string {
  const [seconds, fraction] = divide(ticks, 10n ** BigInt(digits));
  const clock = [seconds / 3600n, (seconds / 60n) % 60n, seconds % 60n].map((part) => String(part).padStart(2, '0'));
  return `${clock.join(':')}.${String(fraction).padStart(digits, '0')}`;
}

function timestamp(digits: number, zone: string): FromLong {
  return (value, cursor) => {
    const [day, ticks] = divide(value, SECONDS_PER_DAY * 10n ** BigInt(digits));
    return `"${dayText(day, cursor)}T${timeText(ticks, digits)}${zone}"`;
  };
}

/** The logical types that annotate an int or a long, each with what writes it as JSON. */
export const FROM_LONG = new Map<string, FromLong>([
  ['date', (value, cursor) => `"${dayText(value, cursor)}"`],
  ...Object.entries(DIGITS).flatMap(([unit, digits]): [string, FromLong][] => [
    [`time-${unit}`, (value) => `"${timeText(value, digits)}"`],
    [`timestamp-${unit}`, timestamp(digits, 'Z')],
    [`local-timestamp-${unit}`, timestamp(digits, '')],
  ]),
]);

export const LOGICAL_NAMES = ['decimal', ...FROM_LONG.keys()];

/** A decimal's digits, from its big-endian two's complement. */
export function decimalText(bytes: Buffer, scale: number, cursor: Cursor): string {
  if (bytes.length === 0 || bytes.length > MAX_DECIMAL_BYTES || !(scale >= 0 && scale <= MAX_DECIMAL_BYTES * 3)) {
    cursor.inexact ??= 'a decimal has no digits, or too many';
    return '0';
  }
  const unscaled = BigInt.asIntN(bytes.length * 8, BigInt(`0x${bytes.toString('hex')}`));
  const digits = String(unscaled < 0n ? -unscaled : unscaled).padStart(scale + 1, '0');
  return `${unscaled < 0n ? '-' : ''}${scale === 0 ? digits : `${digits.slice(0, -scale)}.${digits.slice(-scale)}`}`;
}
