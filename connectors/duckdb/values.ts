import {
  DuckDBBlobValue,
  DuckDBDateValue,
  DuckDBGeometryValue,
  DuckDBTimestampMillisecondsValue,
  DuckDBTimestampSecondsValue,
  DuckDBTimestampTZValue,
  DuckDBTypeId,
  type DuckDBValueConverter,
  type Json,
  JsonDuckDBValueConverter,
} from '@duckdb/node-api';
import { blobText } from '../../src/core/blob-text.ts';
import { PenstockError } from '../../src/core/errors.ts';
import { toWkt } from './functions/wkt.ts';

// The library would otherwise show instants in the host's time zone.
DuckDBTimestampTZValue.timezoneOffsetInMinutes = 0;

/** A value as JSON that every reader takes exactly: integers beyond 2^53, decimals and times are strings. */
export const toJson: DuckDBValueConverter<Json> = (value, type, converter) => {
  if (typeof value === 'bigint') return Number.isSafeInteger(Number(value)) ? Number(value) : String(value);
  if (value instanceof DuckDBGeometryValue) return toWkt(value.bytes);
  // The library leaves a backslash bare, which gives two blobs the same text.
  if (value instanceof DuckDBBlobValue) return blobText(value.bytes);
  if (value instanceof DuckDBDateValue && !value.isFinite) return infinity(value.days);
  if (value instanceof DuckDBTimestampSecondsValue && !value.isFinite) return infinity(value.seconds);
  if (value instanceof DuckDBTimestampMillisecondsValue && !value.isFinite) return infinity(value.millis);
  if (type.typeId === DuckDBTypeId.INTERVAL && value !== null) return String(value);
  if (type.typeId === DuckDBTypeId.FLOAT && typeof value === 'number' && Number.isFinite(value))
    return shortestFloat(value);
  // The library keeps a struct's members as an object's properties, where this one is lost.
  if (type.typeId === DuckDBTypeId.STRUCT && type.entryNames.includes('__proto__'))
    throw new PenstockError(
      'a struct with a member named __proto__ cannot be shown. Select the member, or use to_json',
    );
  return JsonDuckDBValueConverter(value, type, converter);
};

function infinity(sign: number | bigint): string {
  return sign > 0 ? 'infinity' : '-infinity';
}

/** 0.1 as a FLOAT is shown as 0.1, and not with the digits of its widening to a double. */
function shortestFloat(value: number): number {
  for (let digits = 1; ; digits++) {
    const short = Number(value.toPrecision(digits));
    if (Math.fround(short) === value) return short;
  }
}
