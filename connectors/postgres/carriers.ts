import {
  BIGINT,
  BLOB,
  BOOLEAN,
  type ColumnType,
  DATE,
  DOUBLE,
  decimalType,
  INTEGER,
  JSON_TYPE,
  listType,
  TEXT,
  timestampType,
} from '../../src/core/column-type.ts';
import { arrayEncoder } from './binary/array.ts';
import { bytesEncoder, jsonbEncoder } from './binary/bytes.ts';
import type { Encoder } from './binary/encoder.ts';
import { fixedEncoder, uuidEncoder } from './binary/fixed.ts';
import { numericEncoder } from './binary/numeric.ts';
import { dateEncoder, timestampEncoder } from './binary/times.ts';

/** A row of `pg_type`. */
export interface ServerType {
  readonly oid: number;
  /** Its name where it is built in, or is one of PostGIS. Otherwise `domain`, `enum`, `array` or `other`. */
  readonly family: string;
  /** As a cast spells it, with no length or precision. */
  readonly sql: string;
  /** A domain's base or an array's element. */
  readonly inner: number;
  readonly modifier: number;
  readonly dimensions: number;
}

interface Form {
  readonly sql: string;
  readonly oid: number;
  readonly encoder: Encoder;
}

type Rewrite = (value: string) => string;

/** How values get into a column of some type. Its rewrites give DuckDB's SQL. */
export interface Carrier {
  /** What the strict conversion makes of a value. */
  readonly type: ColumnType;
  /** What the encoders read, if not the value itself. */
  readonly prepare?: Rewrite;
  /** Why a value must not be sent, since the server would store something else. */
  readonly fault?: Rewrite;
  /** The type's own binary form, where we know it. */
  readonly encoder?: Encoder;
  /** A form that the server takes whatever the value, and can cast to `cast`. */
  readonly loose: Form;
  /** The type with no domain, length or precision. Assignment then checks those, where a cast would cut. */
  readonly cast: string;
}

const MODIFIER_HEADER = 4;
const MOST_DECIMAL_DIGITS = 38;
const MOST_NAME_BYTES = 63;
const WGS_84 = 4326;
const AS_TEXT: Form = { sql: 'text', oid: 25, encoder: bytesEncoder };
const AS_BYTES: Form = { sql: 'bytea', oid: 17, encoder: bytesEncoder };
const AS_NUMERIC: Form = { sql: 'numeric', oid: 1700, encoder: numericEncoder };
const NUMERAL: ColumnType = { kind: 'text', sql: TEXT.sql, isNumeral: true };

/** The server would round a fraction, where every other target cuts it. */
function microseconds(value: string, digits: number): string {
  const [count, unit] = [`epoch_us(${value})`, 10 ** (6 - digits)];
  return digits < 0 || unit === 1 ? count : `(${count} - (${count} % ${unit} + ${unit}) % ${unit})`;
}

function cutTo(digits: number): Rewrite | undefined {
  if (digits < 0 || digits >= 6) return undefined;
  return (value) =>
    `CASE WHEN isfinite(${value}) THEN make_timestamp(${microseconds(value, digits)}) ELSE CAST(${value} AS TIMESTAMP) END`;
}

function numericType(modifier: number): ColumnType {
  // A negative scale is in 11 bits, and so is taken for one above the precision.
  const [precision, scale] = [(modifier - MODIFIER_HEADER) >> 16, (modifier - MODIFIER_HEADER) & 0x7ff];
  return precision > 0 && precision <= MOST_DECIMAL_DIGITS && scale <= precision
    ? decimalType(precision, scale)
    : NUMERAL;
}

function scalarCarrier({ oid, family, sql }: ServerType, modifier: number): Carrier {
  const own = (
    type: ColumnType,
    encoder: Encoder,
    prepare?: Rewrite,
    loose: Form = { sql, oid, encoder },
  ): Carrier => ({
    type,
    prepare,
    encoder,
    loose,
    cast: sql,
  });
  const asText: Carrier = { type: TEXT, loose: AS_TEXT, cast: sql };
  switch (family) {
    case 'bool':
      return own(BOOLEAN, fixedEncoder(1));
    case 'int2':
      return own({ kind: 'integer', bits: 16, signed: true, sql: 'SMALLINT' }, fixedEncoder(2));
    case 'int4':
      return own(INTEGER, fixedEncoder(4));
    case 'int8':
      return own(BIGINT, fixedEncoder(8));
    case 'float4':
      return own({ kind: 'float', bits: 32, sql: 'FLOAT' }, fixedEncoder(4));
    case 'float8':
      return own(DOUBLE, fixedEncoder(8));
    case 'numeric':
      return own(numericType(modifier), numericEncoder, (value) => `CAST(${value} AS VARCHAR)`);
    case 'money':
      return { type: NUMERAL, loose: AS_NUMERIC, cast: sql };
    case 'text':
    case 'enum':
      return { ...asText, encoder: bytesEncoder };
    case 'varchar':
    case 'bpchar':
      return own(
        modifier < 0 ? TEXT : { kind: 'text', sql: TEXT.sql, maxLength: modifier - MODIFIER_HEADER },
        bytesEncoder,
      );
    case 'bytea':
      return own(BLOB, bytesEncoder);
    case 'json':
    case 'jsonb':
      return own(JSON_TYPE, family === 'json' ? bytesEncoder : jsonbEncoder, undefined, AS_TEXT);
    case 'uuid':
      return own({ kind: 'other', sql: 'UUID' }, uuidEncoder);
    case 'date':
      return own(DATE, dateEncoder);
    case 'time':
      return own({ kind: 'time', sql: 'TIME' }, fixedEncoder(8), (value) => microseconds(value, modifier));
    case 'timestamp':
    case 'timestamptz':
      return own(timestampType(6, family === 'timestamptz'), timestampEncoder, cutTo(modifier));
    case 'geometry':
    case 'geography': {
      const srid = (modifier < 0 ? 0 : (modifier >> 8) & 0xfffff) || (family === 'geography' ? WGS_84 : 0);
      return own({ kind: 'other', sql: 'GEOMETRY', srid }, bytesEncoder, (value) => `ST_AsWKB(${value})`, AS_BYTES);
    }
    case 'name':
    case 'char': {
      const most = family === 'name' ? MOST_NAME_BYTES : 1;
      return {
        ...asText,
        fault: (value) => `CASE WHEN strlen(${value}) > ${most} THEN 'the text is longer than ${most} bytes' END`,
      };
    }
    default:
      return asText;
  }
}

function arrayCarrier(element: Carrier, elementOid: number, dimensions: number): Carrier {
  const { encoder, loose } = element;
  let nested: Pick<Carrier, 'type' | 'prepare' | 'fault'> = element;
  for (let level = 0; level < dimensions; level++) {
    const { type, prepare, fault } = nested;
    const each = (list: string, body: Rewrite): string =>
      `list_transform(${list}, lambda item${level}: ${body(`item${level}`)})`;
    const inner: Rewrite | undefined = fault && ((list) => `list_any_value(${each(list, fault)})`);
    const isRagged = (list: string, depth: number): string =>
      `list_unique(${each(list, (item) => `coalesce(len(${item}), -1)`)}) > 1${depth > 1 ? ` OR ${isRagged(`flatten(${list})`, depth - 1)}` : ''}`;
    nested = {
      type: listType(type),
      prepare: prepare && ((list) => each(list, prepare)),
      fault:
        level === 0 || level < dimensions - 1
          ? inner
          : (list) =>
              `CASE WHEN ${isRagged(list, level)} THEN 'the arrays of one dimension differ in length' ELSE ${inner?.(list) ?? 'NULL'} END`,
    };
  }
  return {
    ...nested,
    encoder: encoder && arrayEncoder(encoder, elementOid, dimensions),
    loose: { sql: `${loose.sql}[]`, oid: 0, encoder: arrayEncoder(loose.encoder, loose.oid, dimensions) },
    cast: `${element.cast}[]`,
  };
}

/** `types` has the type, and all that it is made of. */
export function carrierOf(
  types: ReadonlyMap<number, ServerType>,
  oid: number,
  modifier: number,
  dimensions: number,
): Carrier {
  const type = types.get(oid) as ServerType;
  if (type.family === 'domain') return carrierOf(types, type.inner, type.modifier, type.dimensions);
  if (type.family !== 'array') return scalarCarrier(type, modifier);
  const element = carrierOf(types, type.inner, modifier, 0);
  return element.type.kind === 'list'
    ? scalarCarrier(type, modifier)
    : arrayCarrier(element, type.inner, Math.max(dimensions, 1));
}
