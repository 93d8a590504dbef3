import duckdb from '@duckdb/node-bindings';
import { type ColumnType, entryType } from '../../src/core/column-type.ts';
import type { StagedValues } from '../../src/core/sql-engine.ts';
import { INLINE_TEXT_BYTES, TEXT_SLOT_BYTES, WORDS_PER_SLOT } from '../../src/core/text-slot.ts';
import { type Vector, widthOf } from '../../src/core/vector.ts';

/** Rows `from` on of some values, which go to rows `at` on of a DuckDB vector. */
export interface Copy {
  readonly values: StagedValues;
  readonly from: number;
  readonly at: number;
  readonly count: number;
}

const CHUNK_ROWS = 2048;
const TWO_TO_32 = 2 ** 32;

const scratch = new Uint32Array(CHUNK_ROWS * WORDS_PER_SLOT);
const chunkValidity = new Uint32Array(CHUNK_ROWS / 32);

/** The copies fill the vector from its start, in order. */
export function fillVector(vector: duckdb.Vector, type: ColumnType, copies: readonly Copy[]): void {
  fillValidity(vector, copies);
  if (type.kind === 'struct') {
    type.fields.forEach((field, index) => {
      const members = copies.map((copy) => ({ ...copy, values: (copy.values as Vector).children?.[index] ?? null }));
      fillVector(duckdb.struct_vector_get_child(vector, index), field.type, members);
    });
  } else if (type.kind === 'list') fillList(vector, type.element, copies);
  else if (type.kind === 'map') fillList(vector, entryType(type), copies);
  else {
    const width = widthOf(type);
    // A list's elements may be more than a chunk.
    for (const { values, from, at, count } of copies)
      for (let done = 0; done < count; done += CHUNK_ROWS)
        fillValues(vector, width, values, from + done, at + done, Math.min(CHUNK_ROWS, count - done));
  }
}

function fillValues(
  vector: duckdb.Vector,
  width: number,
  values: StagedValues,
  from: number,
  at: number,
  count: number,
): void {
  if (values === null)
    copyScratch(vector, at * width, scratch.fill(0, 0, Math.ceil((count * width) / 4)), count * width);
  else if (typeof values === 'number') copyScratch(vector, at * width, scratch.fill(values, 0, count), count * width);
  else if (typeof values === 'string') repeatText(vector, values, at, count);
  else if (values.heap) copyLongText(vector, values, values.heap, from, at, count);
  else
    duckdb.copy_data_to_vector(
      vector,
      at * width,
      values.data.buffer,
      values.data.byteOffset + from * width,
      count * width,
    );
}

/** DuckDB has a 64-bit start and length for each list. */
function fillList(vector: duckdb.Vector, element: ColumnType, copies: readonly Copy[]): void {
  let size = 0;
  const elements = copies.map(({ values, from, at, count }): Copy => {
    const { data, children } = values as Vector;
    const offsets = new Uint32Array(data.buffer, data.byteOffset + from * 4, count + 1);
    const entries = new Uint32Array(count * 4);
    for (let row = 0; row < count; row++) {
      entries[row * 4] = size + offsets[row] - offsets[0];
      entries[row * 4 + 2] = offsets[row + 1] - offsets[row];
    }
    copyScratch(vector, at * 16, entries, entries.byteLength);
    const copy = { values: children?.[0] ?? null, from: offsets[0], at: size, count: offsets[count] - offsets[0] };
    size += copy.count;
    return copy;
  });
  duckdb.list_vector_reserve(vector, size);
  duckdb.list_vector_set_size(vector, size);
  fillVector(
    duckdb.list_vector_get_child(vector),
    element,
    elements.filter(({ count }) => count > 0),
  );
}

function fillValidity(vector: duckdb.Vector, copies: readonly Copy[]): void {
  const last = copies.at(-1);
  const words = last ? Math.ceil((last.at + last.count) / 32) : 0;
  let validity: Uint32Array<ArrayBuffer> | undefined;
  for (const { values, from, at, count } of copies) {
    const nulls = typeof values === 'object' && values !== null ? values.nulls : undefined;
    if (values !== null && !nulls) continue;
    validity ??= (words > chunkValidity.length ? new Uint32Array(words) : chunkValidity).fill(0xffffffff);
    if (nulls) markNulls(validity, nulls, from, at, count);
    else for (let row = at; row < at + count; row++) validity[row >>> 5] &= ~(1 << row);
  }
  if (!validity) return;
  duckdb.vector_ensure_validity_writable(vector);
  duckdb.copy_data_to_vector_validity(vector, 0, validity.buffer, 0, words * 4);
}

function markNulls(validity: Uint32Array, nulls: Uint8Array, from: number, at: number, count: number): void {
  const view = new DataView(nulls.buffer, nulls.byteOffset + from, count);
  for (let done = 0; done < count; ) {
    const row = at + done;
    const isWord = (row & 3) === 0 && done + 4 <= count;
    const flags = isWord ? view.getInt32(done, true) : view.getUint8(done);
    // The product gathers the low bit of each byte into the top four bits.
    validity[row >>> 5] &= ~((Math.imul((flags | (flags >>> 1)) & 0x01010101, 0x10204080) >>> 28) << row);
    done += isWord ? 4 : 1;
  }
}

function copyScratch(vector: duckdb.Vector, offset: number, words: Uint32Array<ArrayBuffer>, length: number): void {
  duckdb.copy_data_to_vector(vector, offset, words.buffer, 0, length);
}

function slotAt(vector: duckdb.Vector, row: number): Uint32Array {
  const { buffer, byteOffset } = duckdb.vector_get_data(vector, (row + 1) * TEXT_SLOT_BYTES);
  return new Uint32Array(buffer, byteOffset + row * TEXT_SLOT_BYTES, WORDS_PER_SLOT);
}

function repeatText(vector: duckdb.Vector, text: string, at: number, count: number): void {
  duckdb.vector_assign_string_element(vector, at, text);
  if (count === 1) return;
  scratch.set(slotAt(vector, at));
  for (let filled = WORDS_PER_SLOT; filled < count * WORDS_PER_SLOT; filled *= 2) scratch.copyWithin(filled, 0, filled);
  copyScratch(vector, at * TEXT_SLOT_BYTES, scratch, count * TEXT_SLOT_BYTES);
}

/**
 * A native call for each long string would cost more than all the parsing. So DuckDB is given the
 * chunk's part of the heap as one string, which the vector then owns, and each slot points into it.
 */
function copyLongText(
  vector: duckdb.Vector,
  { data }: Vector,
  heap: Uint8Array,
  from: number,
  at: number,
  count: number,
): void {
  const words = count * WORDS_PER_SLOT;
  scratch.set(new Uint32Array(data.buffer, data.byteOffset + from * TEXT_SLOT_BYTES, words));
  let first = 0;
  let last = words - WORDS_PER_SLOT;
  while (first < words && scratch[first] <= INLINE_TEXT_BYTES) first += WORDS_PER_SLOT;
  if (first < words) {
    while (scratch[last] <= INLINE_TEXT_BYTES) last -= WORDS_PER_SLOT;
    const start = scratch[first + 2];
    const owned = heap.subarray(start, scratch[last + 2] + scratch[last]);
    duckdb.vector_assign_string_element_len(vector, at, owned);
    const [length, , low, high] = slotAt(vector, at);
    if (length !== owned.length) throw new Error('DuckDB did not take the text of a chunk');
    for (let slot = first; slot <= last; slot += WORDS_PER_SLOT) {
      if (scratch[slot] <= INLINE_TEXT_BYTES) continue;
      const address = low + (scratch[slot + 2] - start);
      scratch[slot + 2] = address;
      scratch[slot + 3] = address >= TWO_TO_32 ? high + 1 : high;
    }
  }
  copyScratch(vector, at * TEXT_SLOT_BYTES, scratch, count * TEXT_SLOT_BYTES);
}
