import { lookUpSchema } from '../../../src/codecs/schema-registry.ts';
import {
  BIGINT,
  BLOB,
  BOOLEAN,
  type ColumnType,
  DATE,
  DOUBLE,
  decimalType,
  type FractionDigits,
  JSON_TYPE,
  NULL_TYPE,
  type StructField,
  TEXT,
  timestampType,
} from '../../../src/core/column-type.ts';
import { PenstockError } from '../../../src/core/errors.ts';
import type { Json } from '../../../src/core/json.ts';
import { bufferOf } from '../../../src/core/vector.ts';
import type { AvroOptions } from './options.ts';
import { parseSchemas } from './parse-schemas.ts';
import { schemaIdAt } from './scanner.ts';
import type { Schema } from './schema.ts';

const MOST_DECIMAL_DIGITS = 38;

/** Any other kind is text. */
const TYPES: Partial<Record<Schema['kind'], ColumnType>> = {
  null: NULL_TYPE,
  boolean: BOOLEAN,
  long: BIGINT,
  float: DOUBLE,
  date: DATE,
  time: { kind: 'time', sql: 'TIME' },
  bytes: BLOB,
  uuid: { kind: 'other', sql: 'UUID' },
  duration: { kind: 'other', sql: 'INTERVAL' },
  array: JSON_TYPE,
  map: JSON_TYPE,
  record: JSON_TYPE,
};

function typeOf(schema: Schema): ColumnType {
  if (schema.kind === 'union') {
    const branches = schema.branches.filter(({ kind }) => kind !== 'null');
    return branches.length === 1 ? typeOf(branches[0]) : JSON_TYPE;
  }
  if (schema.kind === 'timestamp')
    return timestampType(Math.max(6, schema.digits) as FractionDigits, schema.isZoned && schema.digits < 9);
  if (schema.kind === 'decimal' && schema.scale <= MOST_DECIMAL_DIGITS)
    return decimalType(MOST_DECIMAL_DIGITS, schema.scale);
  return TYPES[schema.kind] ?? TEXT;
}

async function schemaTextsOf(
  raw: Uint8Array,
  context: Json | undefined,
  options: AvroOptions,
): Promise<readonly string[]> {
  const own = (context as { schema: string } | undefined)?.schema ?? options.schema;
  if (own !== undefined) return [own];
  const id = schemaIdAt(bufferOf(raw), 0, raw.length) as number;
  const found = await lookUpSchema(options, id, new AbortController().signal);
  if ('problem' in found) throw new PenstockError(found.problem);
  return found.texts;
}

/** The members of a sound record, each with a type that holds all its values. */
export async function declaredFields(
  raw: Uint8Array,
  context: Json | undefined,
  options: AvroOptions,
): Promise<StructField[]> {
  const schema = parseSchemas(await schemaTextsOf(raw, context, options), options.bytes_as);
  return schema.kind === 'record' ? schema.members.map(({ name, schema }) => ({ name, type: typeOf(schema) })) : [];
}
