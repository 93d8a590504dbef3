import { isAscii } from 'node:buffer';
import { type ColumnType, listType, mapType, structType, TEXT } from '../../../src/core/column-type.ts';
import { ROW_NUMBER, type SqlEngine } from '../../../src/core/sql-engine.ts';
import { quoteName } from '../../../src/core/sql-text.ts';
import type { TableRows } from '../../../src/core/target.ts';
import { INLINE_TEXT_BYTES, TEXT_SLOT_BYTES, WORDS_PER_SLOT } from '../../../src/core/text-slot.ts';
import { bufferOf, type Vector } from '../../../src/core/vector.ts';

/** Rows as JavaScript values, in order, and the record of a batch that each is from. */
export interface Rows {
  readonly values: unknown[];
  readonly records: number[];
}

/** Some rows of a query, which take little memory until they are made into objects. */
export type Chunk = () => Rows;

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
const HIGH_BITS = 0x80808080;

const hasNames = (type: ColumnType): boolean => type.kind === 'struct' && Boolean(type.fields[0]?.name);

/** What JavaScript has no exact type for is read as its text. */
function carrierOf(type: ColumnType): ColumnType {
  if (type.kind === 'list') return listType(carrierOf(type.element));
  if (type.kind === 'map') return mapType(carrierOf(type.key), carrierOf(type.value));
  if (type.kind === 'struct' && hasNames(type))
    return structType(type.fields.map(({ name, type }) => ({ name, type: carrierOf(type) })));
  return type.sql in NUMBERS || type.kind === 'boolean' || type.kind === 'blob' ? type : TEXT;
}

export async function readChunks(engine: SqlEngine, { table, columns, query }: TableRows): Promise<Chunk[]> {
  const types = columns.map((name) => table.columns.find((column) => column.name === name)?.type as ColumnType);
  const items = columns.map((name, index) => `CAST(${quoteName(name)} AS ${carrierOf(types[index]).sql}) AS c${index}`);
  const chunks: Chunk[] = [];
  await engine.readVectors(
    `SELECT CAST(${ROW_NUMBER} AS INTEGER) AS record, ${items.join(', ')} FROM (${query})`,
    ([{ data }, ...vectors], count) =>
      chunks.push(() => {
        const numbers = new Int32Array(data.buffer, data.byteOffset, count);
        const records = new Array<number>(count);
        for (let row = 0; row < count; row++) records[row] = numbers[row];
        return { records, values: objectsOf(columns, types, vectors, count) };
      }),
  );
  return chunks;
}

type Builder = (
  blank: object,
  names: readonly string[],
  columns: readonly ArrayLike<unknown>[],
  vectors: readonly Vector[],
  count: number,
) => object[];
const builders = new Map<string, Builder>();

/** Generated, so that each load meets one kind of array, and each store one name. The code holds no name itself. */
function objectsOf(
  names: readonly string[],
  types: readonly ColumnType[],
  vectors: readonly Vector[],
  count: number,
): object[] {
  const key = JSON.stringify([names, types.map(({ sql }) => sql)]);
  const each = (code: (index: number) => string): string => names.map((_, index) => code(index)).join('\n');
  const build =
    builders.get(key) ??
    (new Function(
      'blank, names, columns, vectors, count',
      `${each((n) => `const name${n} = names[${n}], column${n} = columns[${n}], nulls${n} = vectors[${n}].nulls;`)}
      const rows = new Array(count);
      for (let index = 0; index < count; index++) {
        const row = { ...blank };
        ${each((n) => `if (nulls${n} === undefined || nulls${n}[index] === 0) row[name${n}] = column${n}[index];`)}
        rows[index] = row;
      }
      return rows; // V8 would share what it learns between equal texts: ${builders.size}`,
    ) as Builder);
  builders.set(key, build);
  const columns = vectors.map((vector, index) => presentValues(vector, types[index], count));
  return build(Object.fromEntries(names.map((name) => [name, null])), names, columns, vectors, count);
}

function valuesOf(vector: Vector, type: ColumnType, count: number): unknown[] {
  return Array.from(presentValues(vector, type, count), (value, row) => (vector.nulls?.[row] ? null : value));
}

/** Where the vector has a NULL, these mean nothing. */
function presentValues(vector: Vector, type: ColumnType, count: number): ArrayLike<unknown> {
  const { data, children = [] } = vector;
  if (type.sql in NUMBERS) return new NUMBERS[type.sql as keyof typeof NUMBERS](data.buffer, data.byteOffset, count);
  if (type.kind === 'boolean') return Array.from(data.subarray(0, count), Boolean);
  if (type.kind === 'blob') return Array.from({ length: count }, (_, row) => new Uint8Array(bytesAt(vector, row)));
  if (type.kind === 'struct' && hasNames(type)) {
    const [names, types] = [type.fields.map(({ name }) => name), type.fields.map((field) => field.type)];
    return objectsOf(names, types, children, count);
  }
  if (type.kind !== 'list' && type.kind !== 'map')
    return type.kind === 'integer' ? textsOf(vector, count).map(BigInt) : textsOf(vector, count);

  const offsets = new Uint32Array(data.buffer, data.byteOffset, count + 1);
  const runsOf = <Item>(items: Item[]): Item[][] =>
    Array.from({ length: count }, (_, row) => items.slice(offsets[row], offsets[row + 1]));
  if (type.kind === 'list') return runsOf(valuesOf(children[0], type.element, offsets[count]));
  const [keys, values] = [type.key, type.value].map((each, index) =>
    valuesOf(children[0].children?.[index] as Vector, each, offsets[count]),
  );
  return runsOf(keys.map((key, index) => [key, values[index]] as const)).map((entries) => new Map(entries));
}

function bytesAt({ data, heap }: Vector, row: number): Buffer {
  const slot = row * TEXT_SLOT_BYTES;
  const [length, , offset] = new Uint32Array(data.buffer, data.byteOffset + slot, WORDS_PER_SLOT);
  return bufferOf(
    heap && length > INLINE_TEXT_BYTES
      ? heap.subarray(offset, offset + length)
      : data.subarray(slot + 4, slot + 4 + length),
  );
}

/** A native call for each value would cost more than all the rest, so ASCII is cut from one string for the chunk. */
function textsOf(vector: Vector, count: number): string[] {
  const { data, heap } = vector;
  const words = new Int32Array(data.buffer, data.byteOffset, count * WORDS_PER_SLOT);
  const long = heap && isAscii(heap) ? bufferOf(heap).toString('latin1') : undefined;
  const texts = new Array<string>(count);
  let short: string | undefined;
  for (let row = 0, slot = 0; row < count; row++, slot += WORDS_PER_SLOT) {
    const length = words[slot];
    if (length > INLINE_TEXT_BYTES && long !== undefined)
      texts[row] = long.slice(words[slot + 2], words[slot + 2] + length);
    else if (length > INLINE_TEXT_BYTES || ((words[slot + 1] | words[slot + 2] | words[slot + 3]) & HIGH_BITS) !== 0)
      texts[row] = bytesAt(vector, row).toString();
    else {
      short ??= bufferOf(data).toString('latin1');
      texts[row] = short.slice(slot * 4 + 4, slot * 4 + 4 + length);
    }
  }
  return texts;
}
