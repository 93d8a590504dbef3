import { type DuckDBDataChunk, DuckDBTypeId } from '@duckdb/node-api';
import duckdb from '@duckdb/node-bindings';
import { PenstockError } from '../../src/core/errors.ts';
import type { Json } from '../../src/core/json.ts';
import { TEXT_SLOT_BYTES, WORDS_PER_SLOT } from '../../src/core/text-slot.ts';
import { toJson } from './values.ts';

const MEBIBYTE = 1024 * 1024;
const BATCH_BYTES = 4 * MEBIBYTE;
const MOST_ROW_MEBIBYTES = 64;
/** About what an item of a list takes on the heap, besides its text. */
const ITEM_BYTES = 32;
const LIST_ENTRY_BYTES = 16;

/** The bytes that a row's value would take, beyond the few that every value does. */
type Scale = (row: number) => number;

function wordsOf(vector: duckdb.Vector, bytes: number): Uint32Array {
  const { buffer, byteOffset } = duckdb.vector_get_data(vector, bytes);
  return new Uint32Array(buffer, byteOffset, bytes / Uint32Array.BYTES_PER_ELEMENT);
}

function sumOf(scales: readonly (Scale | undefined)[]): Scale | undefined {
  const varying = scales.filter((scale) => scale !== undefined);
  return varying.length > 0 ? (row) => varying.reduce((sum, scale) => sum + scale(row), 0) : undefined;
}

function weighItems(scale: Scale | undefined, first: number, count: number): number {
  let bytes = count * ITEM_BYTES;
  for (let item = first; scale && item < first + count; item++) bytes += scale(item);
  return bytes;
}

function scaleOfValues(vector: duckdb.Vector, size: number): Scale | undefined {
  const type = duckdb.vector_get_column_type(vector);
  switch (duckdb.get_type_id(type) as number) {
    case DuckDBTypeId.VARCHAR:
    case DuckDBTypeId.BLOB:
    case DuckDBTypeId.BIT:
    case DuckDBTypeId.GEOMETRY: {
      const slots = wordsOf(vector, size * TEXT_SLOT_BYTES);
      return (row) => slots[row * WORDS_PER_SLOT];
    }
    case DuckDBTypeId.LIST:
    case DuckDBTypeId.MAP: {
      const entries = wordsOf(vector, size * LIST_ENTRY_BYTES);
      const items = scaleOf(duckdb.list_vector_get_child(vector), duckdb.list_vector_get_size(vector));
      return (row) => weighItems(items, entries[row * 4], entries[row * 4 + 2]);
    }
    case DuckDBTypeId.ARRAY: {
      const length = duckdb.array_type_array_size(type);
      const items = scaleOf(duckdb.array_vector_get_child(vector), size * length);
      return (row) => weighItems(items, row * length, length);
    }
    case DuckDBTypeId.STRUCT:
    case DuckDBTypeId.UNION:
    case DuckDBTypeId.VARIANT:
      return sumOf(
        Array.from({ length: duckdb.struct_type_child_count(type) }, (_, index) =>
          scaleOf(duckdb.struct_vector_get_child(vector, index), size),
        ),
      );
    default:
      return undefined;
  }
}

/** Undefined where all values are small. The slot of a NULL may hold anything. */
function scaleOf(vector: duckdb.Vector, size: number): Scale | undefined {
  const scale = size > 0 ? scaleOfValues(vector, size) : undefined;
  const validity = scale && duckdb.vector_get_validity(vector, Math.ceil(size / 64) * 8);
  return validity ? (row) => ((validity[row >> 3] >> (row & 7)) & 1 ? scale(row) : 0) : scale;
}

function convert(chunk: DuckDBDataChunk, first: number, count: number): Json[][] {
  // A vector keeps the values that were read from it, and so each batch reads a slice of its own.
  const columns = Array.from({ length: chunk.columnCount }, (_, index) =>
    chunk.getColumnVector(index).slice(first, count),
  );
  return Array.from({ length: count }, (_, row) =>
    columns.map((column) => toJson(column.getItem(row), column.type, toJson)),
  );
}

/** A chunk's rows, a few megabytes at a time. They are weighed first, since a full heap would end the process. */
export function* rowBatches(chunk: DuckDBDataChunk): Iterable<Json[][]> {
  const { rowCount, columnCount } = chunk;
  const weigh = sumOf(
    Array.from({ length: columnCount }, (_, index) =>
      scaleOf(duckdb.data_chunk_get_vector(chunk.chunk, index), rowCount),
    ),
  );
  let first = 0;
  let held = 0;
  for (let row = 0; weigh && row < rowCount; row++) {
    const bytes = weigh(row);
    if (row > first && held + bytes > BATCH_BYTES) {
      yield convert(chunk, first, row - first);
      first = row;
      held = 0;
    }
    if (bytes > MOST_ROW_MEBIBYTES * MEBIBYTE)
      throw new PenstockError(`A row is over ${MOST_ROW_MEBIBYTES} MiB. Select a part of it, or use COPY … TO a file.`);
    held += bytes;
  }
  yield first === 0 ? chunk.convertRows(toJson) : convert(chunk, first, rowCount - first);
}
