import { setImmediate } from 'node:timers/promises';
import type { QueryResult } from '../../connectors/duckdb/connection.ts';
import { readColumns } from '../../connectors/duckdb/read-columns.ts';
import { objectsOf } from '../../operators/transform/user/objects.ts';
import { isReadable, valuesOf } from '../../operators/transform/user/values.ts';
import { blobBytes } from '../core/blob-text.ts';
import type { ColumnType } from '../core/column-type.ts';
import type { Json, JsonObject } from '../core/json.ts';
import type { SqlEngine } from '../core/sql-engine.ts';
import type { Row, Value } from './api/values.ts';

/** A result's rows as user code gets them. */
export async function exactRows(result: QueryResult, engine: SqlEngine, signal: AbortSignal): Promise<Row[]> {
  const { columns: names = [], types: named = [], stored, chunks } = result;
  const rows: Row[] = [];
  if (stored) {
    for (const { columns, count } of readColumns(stored, isReadable)) {
      // Pipelines need this thread too.
      if (rows.length > 0) await setImmediate(undefined, { signal });
      const all = columns.map(({ type, values }) =>
        Array.isArray(values) ? { present: values.map((value) => exact(value, type)) } : valuesOf(values, type, count),
      );
      rows.push(...(objectsOf(names, all, count) as Row[]));
    }
    return rows;
  }
  const types = named.length > 0 ? await engine.describe(`SELECT ${named.map((type) => `CAST(NULL AS ${type})`)}`) : [];
  for await (const chunk of chunks)
    for (const row of chunk)
      rows.push(Object.fromEntries(names.map((name, index) => [name, exact(row[index], types[index])])));
  return rows;
}

/** In JSON, a value that it has no type for is text. */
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
