import type { ColumnType } from '../../../src/core/column-type.ts';
import { MAX_STORED_DECIMAL_DIGITS, storageOf } from '../../../src/core/field.ts';
import { widthOf } from '../../../src/core/vector.ts';
import { SECONDS_PER_DAY } from '../columns/calendar.ts';
import { Input } from '../columns/input.ts';
import { isPlainFloat } from '../columns/number-columns.ts';
import { EXACT_DIGITS, POWERS_OF_TEN } from '../columns/powers-of-ten.ts';
import { PRESENT } from '../columns/states.ts';
import { TextColumn } from '../columns/text-column.ts';
import { NANOSECOND_RANGE_DAYS } from '../columns/time-columns.ts';
import { TypedColumn } from '../columns/typed-column.ts';
import type { Leaf } from '../json/selection.ts';
import type { Bind } from './code.ts';
import { readUnscaled } from './long.ts';
import { isBinary, type Schema, type SchemaOfKind } from './schema.ts';
import {
  storeAsDecimal,
  storeDivided,
  storeDouble,
  storeInt32,
  storeInt64,
  storeMultiplied,
  storeParsed,
  storeQuotient,
} from './stores.ts';
import { END_DAY, FIRST_DAY } from './times.ts';
import { isText } from './utf8.ts';

/** Longer symbols go the general way, which counts the text that it makes. */
const LONGEST_SYMBOL = 128;

/**
 * An expression that stores a scalar straight into its column and is true, or is false for a value that must go by way of
 * its text. The value lies from `at` to `end`, its bytes start at `word`, and a varint has been read.
 */
export function quickStore({ column, field, projection }: Leaf, schema: Schema, bind: Bind): string | undefined {
  const { type, layout } = field;
  const isString = schema.kind === 'string' || schema.kind === 'bytes';
  if (column instanceof TextColumn && !projection && type.kind !== 'json') {
    const store = `(${bind(column)}.store(input, word, end, row), true)`;
    if (type.kind === 'blob' && isBinary(schema)) return store;
    if (isString) return `${bind(isText)}(input, word, end) && ${store}`;
    return schema.kind === 'enum' ? symbolStore(column, schema, bind) : undefined;
  }
  if (!(column instanceof TypedColumn)) return undefined;
  if (isString) return `${bind(storeParsed)}(${bind(column)}, bytes, word, end, row)`;
  const index = `${bind(column.valueBase)} + row`;
  const call: Call = (store, ...rest) => `${bind(store)}(${[index, ...rest].join(', ')})`;
  const store = layout ? undefined : valueStore(schema, type, index, call, bind);
  if (!store) return undefined;
  const isPlain = type.kind === 'float' && type.bits === 32 ? ` && ${call(isPlainFloat)}` : '';
  return `${store}${isPlain} && (arenaBytes[${bind(column.stateBase)} + row] = ${PRESENT}, true)`;
}

/** The call of a store at the row's index, with more arguments. */
type Call = (store: unknown, ...rest: (number | string)[]) => string;

function symbolStore(column: TextColumn, { symbols }: SchemaOfKind<'enum'>, bind: Bind): string | undefined {
  if (symbols.some(({ length }) => length > LONGEST_SYMBOL)) return undefined;
  const starts = new Int32Array(symbols.length + 1);
  for (const [index, { length }] of symbols.entries()) starts[index + 1] = starts[index] + length;
  const text = bind(new Input().adopt(Uint8Array.from(Buffer.concat(symbols))));
  const [offsets, index] = [bind(starts), 'words[0]'];
  return `(${bind(column)}.store(${text}, ${offsets}[${index}], ${offsets}[${index} + 1], row), true)`;
}

function valueStore(schema: Schema, type: ColumnType, index: string, call: Call, bind: Bind): string | undefined {
  switch (schema.kind) {
    case 'boolean':
      return type.kind === 'boolean' ? `(arenaBytes[${index}] = bytes[at], true)` : undefined;
    case 'long':
      return exactStore(0, type, call);
    case 'decimal': {
      const store = exactStore(schema.scale, type, call);
      return store && `${bind(readUnscaled)}(bytes, word, end) && ${store}`;
    }
    case 'float': {
      const value = `view.getFloat${schema.size * 8}(at, true)`;
      if (type.kind === 'float') return call(storeDouble, value);
      if (type.kind !== 'decimal') return undefined;
      return call(
        storeAsDecimal,
        value,
        POWERS_OF_TEN[type.scale],
        POWERS_OF_TEN[Math.min(type.precision, EXACT_DIGITS)],
      );
    }
    case 'date':
      return type.kind === 'date' ? call(storeInt32, FIRST_DAY - 1, END_DAY) : instantStore(1, type, call);
    case 'timestamp':
      return instantStore(SECONDS_PER_DAY * POWERS_OF_TEN[schema.digits], type, call);
    default:
      return undefined;
  }
}

function scaledStore(below: number, above: number, factor: number, call: Call): string {
  if (factor === 1) return call(storeInt64, below, above);
  return call(
    storeMultiplied,
    Math.max(below, Number.MIN_SAFE_INTEGER),
    Math.min(above, Number.MAX_SAFE_INTEGER),
    factor,
  );
}

/** For a whole number with `scale` digits after its point. */
function exactStore(scale: number, type: ColumnType, call: Call): string | undefined {
  if (POWERS_OF_TEN[scale] === undefined) return undefined;
  if (type.kind === 'float') return call(storeQuotient, POWERS_OF_TEN[scale]);
  if (type.kind === 'integer' && scale === 0) {
    const above = type.bits >= 64 ? Number.POSITIVE_INFINITY : 2 ** (type.signed ? type.bits - 1 : type.bits);
    return call(widthOf(storageOf(type)) === 4 ? storeInt32 : storeInt64, type.signed ? -above - 1 : -1, above);
  }
  if (type.kind !== 'decimal' || type.scale < scale) return undefined;
  const added = type.scale - scale;
  const above = POWERS_OF_TEN[Math.min(type.precision, MAX_STORED_DECIMAL_DIGITS) - added];
  return scaledStore(-above, above, POWERS_OF_TEN[added], call);
}

function instantStore(ticksPerDay: number, type: ColumnType, call: Call): string | undefined {
  if (type.kind !== 'timestamp') return undefined;
  const days = type.digits === 9 ? [1 - NANOSECOND_RANGE_DAYS, NANOSECOND_RANGE_DAYS - 1] : [FIRST_DAY, END_DAY - 1];
  const [below, above] = days.map((day) => day * ticksPerDay);
  const wanted = SECONDS_PER_DAY * POWERS_OF_TEN[type.digits];
  if (wanted >= ticksPerDay) return scaledStore(below, above, wanted / ticksPerDay, call);
  return call(storeDivided, below, above, `${ticksPerDay / wanted}n`);
}
