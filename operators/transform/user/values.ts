import { type ColumnType, entryType } from '../../../src/core/column-type.ts';
import { bytesAt } from '../../../src/core/text-vector.ts';
import type { Vector } from '../../../src/core/vector.ts';
import { decimalsOf, hugeIntegersOf } from './numbers.ts';
import { objectsOf, type Values } from './objects.ts';
import { textsOf } from './texts.ts';
import { instantsOf } from './times.ts';

const NUMBERS = {
  TINYINT: Int8Array,
  UTINYINT: Uint8Array,
  SMALLINT: Int16Array,
  USMALLINT: Uint16Array,
  INTEGER: Int32Array,
  UINTEGER: Uint32Array,
  BIGINT: BigInt64Array,
  UBIGINT: BigUint64Array,
  FLOAT: Float32Array,
  DOUBLE: Float64Array,
};

export const hasNames = (type: ColumnType): boolean => type.kind === 'struct' && Boolean(type.fields[0]?.name);

/** Whether `valuesOf` takes a vector of this type. */
export function isReadable(type: ColumnType): boolean {
  if (type.kind === 'list') return type.fixedLength === undefined && isReadable(type.element);
  if (type.kind === 'map') return isReadable(entryType(type));
  if (type.kind === 'struct') return hasNames(type) && type.fields.every((field) => isReadable(field.type));
  return type.kind !== 'other' && type.kind !== 'null' && type.kind !== 'time';
}

/** A vector's values as user code gets them. */
export function valuesOf(vector: Vector, type: ColumnType, count: number): Values {
  return { present: presentValues(vector, type, count), nulls: vector.nulls };
}

function presentValues(vector: Vector, type: ColumnType, count: number): ArrayLike<unknown> {
  const { data, children = [] } = vector;
  if (type.sql in NUMBERS) return new NUMBERS[type.sql as keyof typeof NUMBERS](data.buffer, data.byteOffset, count);
  switch (type.kind) {
    case 'boolean':
      return booleansOf(data, count);
    case 'integer':
      return hugeIntegersOf(vector, type.signed, count);
    case 'decimal':
      return decimalsOf(vector, type, count);
    case 'date':
    case 'timestamp':
      return instantsOf(vector, type, count);
    case 'blob':
      return Array.from({ length: count }, (_, row) => new Uint8Array(bytesAt(vector, row)));
    case 'struct':
      return objectsOf(
        type.fields.map(({ name }) => name),
        type.fields.map((field, index) => valuesOf(children[index], field.type, count)),
        count,
      );
    case 'list':
      return listsOf(vector, type.element, count);
    case 'map':
      return (listsOf(vector, entryType(type), count) as { key: unknown; value: unknown }[][]).map(
        (entries) => new Map(entries.map(({ key, value }) => [key, value])),
      );
    default:
      return textsOf(vector, count);
  }
}

function booleansOf(data: Uint8Array, count: number): boolean[] {
  const booleans = new Array<boolean>(count);
  for (let row = 0; row < count; row++) booleans[row] = data[row] !== 0;
  return booleans;
}

function listsOf({ data, children = [] }: Vector, element: ColumnType, count: number): unknown[][] {
  const offsets = new Uint32Array(data.buffer, data.byteOffset, count + 1);
  const { present, nulls } = valuesOf(children[0], element, offsets[count]);
  const items: unknown[] = [];
  for (let item = 0; item < present.length; item++) items.push(nulls?.[item] ? null : present[item]);
  const lists = new Array<unknown[]>(count);
  for (let row = 0; row < count; row++) lists[row] = items.slice(offsets[row], offsets[row + 1]);
  return lists;
}
