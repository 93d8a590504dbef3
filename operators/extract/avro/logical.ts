import { Unreadable } from '../json/children.ts';
import { Cursor, Malformed } from './cursor.ts';

const MAX_DECIMAL_BYTES = 256;
const MAX_SCALE = MAX_DECIMAL_BYTES * 3;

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
