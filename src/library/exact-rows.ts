import { blobBytes } from '../core/blob-text.ts';
import type { ColumnType } from '../core/column-type.ts';
import type { Json, JsonObject } from '../core/json.ts';
import type { SqlEngine } from '../core/sql-engine.ts';
import type { Row, Value } from './api/values.ts';

export interface Result {
  readonly names: readonly string[];
  readonly types?: readonly string[];
  readonly chunks: (readonly (readonly Json[])[])[];
}

/** A session gives JSON, in which a value that JSON has no type for is text. These are as user code gets them. */
export async function exactRows({ names, types: named = [], chunks }: Result, engine: SqlEngine): Promise<Row[]> {
  if (chunks.length === 0) return [];
  const types = named.length > 0 ? await engine.describe(`SELECT ${named.map((type) => `CAST(NULL AS ${type})`)}`) : [];
  return chunks
    .flat()
    .map((row) => Object.fromEntries(names.map((name, index) => [name, exact(row[index], types[index])])));
}

function exact(value: Json | undefined, type: ColumnType | undefined): Value {
  if (value === null || value === undefined) return null;
  switch (type?.kind) {
    case 'integer':
      return type.bits > 32 ? BigInt(value as string) : (value as number);
    case 'float':
      return type.bits === 32 ? Math.fround(Number(value)) : Number(value);
    case 'blob':
      return new Uint8Array(blobBytes(value as string));
    case 'list':
      return (value as Json[]).map((item) => exact(item, type.element));
    case 'map':
      return new Map(
        (value as JsonObject[]).map((entry) => [exact(entry.key, type.key), exact(entry.value, type.value)]),
      );
    case 'struct':
      // A tuple's members have no names.
      if (Array.isArray(value)) return type.fields.map(({ type }, index) => exact(value[index], type));
      return Object.fromEntries(type.fields.map(({ name, type }) => [name, exact((value as JsonObject)[name], type)]));
    default:
      return value as Value;
  }
}
