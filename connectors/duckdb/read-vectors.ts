import duckdb from '@duckdb/node-bindings';
import { type ColumnType, entryType } from '../../src/core/column-type.ts';
import { INLINE_TEXT_BYTES, TEXT_SLOT_BYTES, WORDS_PER_SLOT } from '../../src/core/text-slot.ts';
import { bytesOf, type Vector, widthOf } from '../../src/core/vector.ts';
import type { Connection } from './connection.ts';
import { toColumnType } from './types.ts';

/** The rows to take from a DuckDB vector of `size` rows: all of them, unless `picked` lists some. */
interface Rows {
  readonly size: number;
  readonly picked?: Uint32Array;
}

const LIST_ENTRY_BYTES = 16;
const UUID_BYTES = 16;
const TWO_TO_32 = 2 ** 32;

/**
 * Gives a query's rows in order, a chunk at a time. They are complete before the first is given. A streamed result
 * that fails may just end early, and DuckDB spins while it waits for the thread that both stages and takes the rows.
 */
export async function readVectors(
  connection: Connection,
  query: string,
  take: (vectors: readonly Vector[], count: number) => unknown,
): Promise<void> {
  const result = await connection.execute(() => connection.raw.run(query));
  try {
    const types = result.columnTypes().map(toColumnType);
    for (let index = 0; index < result.chunkCount; index++) {
      const { chunk, rowCount: size } = result.getChunk(index);
      const vectors = types.map((type, column) =>
        readVector(duckdb.data_chunk_get_vector(chunk, column), type, { size }),
      );
      // The chunk itself is freed only when it is collected.
      duckdb.data_chunk_reset(chunk);
      if (size > 0) await take(vectors, size);
    }
  } finally {
    result.closeSync();
  }
}

export function readVector(vector: duckdb.Vector, type: ColumnType, rows: Rows): Vector {
  const nulls = readNulls(vector, rows);
  if (type.kind === 'struct') {
    const children = type.fields.map((field, index) =>
      readVector(duckdb.struct_vector_get_child(vector, index), field.type, rows),
    );
    return { data: new Uint8Array(0), nulls, children };
  }
  if (type.kind === 'map') return readList(vector, entryType(type), rows, nulls);
  if (type.kind === 'list' && type.fixedLength === undefined) return readList(vector, type.element, rows, nulls);
  if (type.kind === 'text' || type.kind === 'json' || type.kind === 'blob')
    return withHeap(readValues(vector, TEXT_SLOT_BYTES, rows), nulls);
  if (type.sql === 'UUID') return { data: readValues(vector, UUID_BYTES, rows), nulls };
  if (type.kind === 'list' || type.kind === 'other' || type.kind === 'null')
    throw new Error(`${type.sql} must be cast before it is read as a vector`);
  return { data: readValues(vector, widthOf(type), rows), nulls };
}

function readNulls(vector: duckdb.Vector, { size, picked }: Rows): Uint8Array | undefined {
  const validity = size > 0 ? duckdb.vector_get_validity(vector, Math.ceil(size / 64) * 8) : null;
  if (!validity) return undefined;
  const nulls = new Uint8Array(size);
  for (let row = 0; row < size; row++) nulls[row] = (~validity[row >>> 3] >>> (row & 7)) & 1;
  const taken = picked ? Uint8Array.from(picked, (row) => nulls[row]) : nulls;
  return taken.includes(1) ? taken : undefined;
}

/** A copy, in a buffer of its own. */
function readValues(vector: duckdb.Vector, width: number, { size, picked }: Rows): Uint8Array<ArrayBuffer> {
  if (size === 0) return new Uint8Array(0);
  const all = duckdb.vector_get_data(vector, size * width) as Uint8Array<ArrayBuffer>;
  if (!picked) return all;
  const values = new Uint8Array(picked.length * width);
  for (let row = 0; row < picked.length; row++)
    for (let byte = 0; byte < width; byte++) values[row * width + byte] = all[picked[row] * width + byte];
  return values;
}

/** DuckDB's lists may share elements, or leave gaps between them. Ours follow each other. */
function readList(vector: duckdb.Vector, element: ColumnType, rows: Rows, nulls: Uint8Array | undefined): Vector {
  const entries = new Uint32Array(readValues(vector, LIST_ENTRY_BYTES, rows).buffer);
  const count = entries.length / 4;
  const offsets = new Uint32Array(count + 1);
  let isPacked = true;
  for (let row = 0; row < count; row++) {
    const length = nulls?.[row] ? 0 : entries[row * 4 + 2];
    if (length > 0 && entries[row * 4] !== offsets[row]) isPacked = false;
    offsets[row + 1] = offsets[row] + length;
  }
  let elements: Rows = { size: offsets[count] };
  if (!isPacked) {
    const picked = new Uint32Array(offsets[count]);
    for (let row = 0; row < count; row++)
      for (let at = offsets[row]; at < offsets[row + 1]; at++) picked[at] = entries[row * 4] + at - offsets[row];
    elements = { size: duckdb.list_vector_get_size(vector), picked };
  }
  const child = readVector(duckdb.list_vector_get_child(vector), element, elements);
  return { data: bytesOf(offsets), nulls, children: [child] };
}

/** Long values mostly follow each other in DuckDB's memory, so one native call fetches a run of them. */
function withHeap(data: Uint8Array<ArrayBuffer>, nulls: Uint8Array | undefined): Vector {
  const slots = new Uint32Array(data.buffer);
  let heapLength = 0;
  for (let slot = 0, row = 0; slot < slots.length; slot += WORDS_PER_SLOT, row++) {
    if (nulls !== undefined && nulls[row] !== 0) slots[slot] = 0;
    else if (slots[slot] > INLINE_TEXT_BYTES) heapLength += slots[slot];
  }
  if (heapLength === 0) return { data, nulls };

  const heap = Buffer.allocUnsafeSlow(heapLength);
  const pointer = new Uint32Array(2);
  let [runStart, filled, nextAddress] = [0, 0, -1];
  const fetchRun = (): void => {
    if (filled > runStart) heap.set(duckdb.get_data_from_pointer(pointer.buffer, 0, filled - runStart), runStart);
    runStart = filled;
  };
  for (let slot = 0; slot < slots.length; slot += WORDS_PER_SLOT) {
    if (slots[slot] <= INLINE_TEXT_BYTES) continue;
    const address = slots[slot + 3] * TWO_TO_32 + slots[slot + 2];
    if (address !== nextAddress) {
      fetchRun();
      pointer[0] = slots[slot + 2];
      pointer[1] = slots[slot + 3];
    }
    slots[slot + 2] = filled;
    slots[slot + 3] = 0;
    filled += slots[slot];
    nextAddress = address + slots[slot];
  }
  fetchRun();
  return { data, nulls, heap };
}
