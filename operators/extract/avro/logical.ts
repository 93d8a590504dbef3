import { SECONDS_PER_DAY } from '../columns/calendar.ts';
import { Unreadable } from '../json/children.ts';
import { Cursor, Malformed } from './cursor.ts';

/** The days since 1970 of the years 1 and 10000. */
export const FIRST_DAY = -719_162;
export const END_DAY = 2_932_897;
const MAX_DECIMAL_BYTES = 256;
const MAX_SCALE = MAX_DECIMAL_BYTES * 3;

/** Rounds down. */
export function divide(value: bigint, unit: bigint): [whole: bigint, rest: bigint] {
  const rest = ((value % unit) + unit) % unit;
  return [(value - rest) / unit, rest];
}

export function dayText(day: number): string {
  if (day < FIRST_DAY || day >= END_DAY) throw new Unreadable('a date is outside the years 1 to 9999');
  return new Date(day * SECONDS_PER_DAY * 1000).toISOString().slice(0, 10);
}

export function timeText(ticks: bigint, digits: number): string {
  if (ticks < 0n) throw new Unreadable('a time of day is negative');
  const [seconds, fraction] = divide(ticks, BigInt(10 ** digits));
  const clock = [seconds / 3600n, (seconds / 60n) % 60n, seconds % 60n].map((part) => String(part).padStart(2, '0'));
  return `${clock.join(':')}.${String(fraction).padStart(digits, '0')}`;
}

export function timestampText(value: bigint, digits: number, isZoned: boolean): string {
  const [day, ticks] = divide(value, BigInt(SECONDS_PER_DAY * 10 ** digits));
  return `${dayText(Number(day))}T${timeText(ticks, digits)}${isZoned ? 'Z' : ''}`;
}

/** A decimal's digits, from its big-endian two's complement. */
export function decimalText(bytes: Buffer, scale: number): string {
  if (bytes.length === 0 || bytes.length > MAX_DECIMAL_BYTES || !Number.isInteger(scale) || Math.abs(scale) > MAX_SCALE)
    throw new Unreadable('a decimal has no digits, or too many');
  const unscaled = BigInt.asIntN(bytes.length * 8, BigInt(`0x${bytes.toString('hex')}`));
  if (scale <= 0) return String(unscaled * 10n ** BigInt(-scale));
  const digits = String(unscaled < 0n ? -unscaled : unscaled).padStart(scale + 1, '0');
  return `${unscaled < 0n ? '-' : ''}${digits.slice(0, -scale)}.${digits.slice(-scale)}`;
}

/** Its bytes are themselves Avro: the digits as `bytes`, and then the scale. */
export function bigDecimalText(bytes: Buffer): string {
  const cursor = new Cursor(bytes);
  try {
    const text = decimalText(cursor.take(), cursor.number());
    if (cursor.at === cursor.end) return text;
  } catch (error) {
    if (!(error instanceof Malformed)) throw error;
  }
  throw new Unreadable('a big-decimal is not digits and a scale');
}

export function uuidText(bytes: Buffer): string {
  return bytes.toString('hex').replace(/^(.{8})(.{4})(.{4})(.{4})/, '$1-$2-$3-$4-');
}

/** As SQL spells an INTERVAL. */
export function durationText(bytes: Buffer): string {
  return `${bytes.readUInt32LE(0)} months ${bytes.readUInt32LE(4)} days ${bytes.readUInt32LE(8)} milliseconds`;
}
