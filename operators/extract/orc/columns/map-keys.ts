import type { ColumnType } from '../../../../src/core/column-type.ts';
import { INLINE_TEXT_BYTES, TEXT_SLOT_BYTES } from '../../../../src/core/text-slot.ts';
import { bufferOf, type Vector, widthOf } from '../../../../src/core/vector.ts';
import { type Faults, type Values, wordsOf } from './column.ts';

/** In a map up to this size, it is quicker to compare the hashes of every pair of keys than to make a set. */
const MAX_PAIRED_KEYS = 64;
const HASH_FACTOR = 0x01000193;

/** The rows whose maps DuckDB cannot hold, for a key that is NULL or comes twice. */
export function findBadMaps({ type, vector }: Values, offsets: Int32Array): Faults {
  const faults: Faults = new Map();
  const hashes = hashesOf(type, vector, offsets[offsets.length - 1]);
  for (let row = 0; row < offsets.length - 1; row++) {
    const start = offsets[row];
    const end = offsets[row + 1];
    if (vector.nulls?.subarray(start, end).includes(1)) faults.set(row, 'is a map with a NULL key');
    else if (mayRepeat(hashes, start, end) && new Set(identities(type, vector, start, end)).size < end - start) {
      faults.set(row, 'is a map with the same key twice');
    }
  }
  return faults;
}

/** Floats and nested keys can be equal with different bytes, so they all get one hash. */
function hashesOf(type: ColumnType, { data, heap, children }: Vector, count: number): Int32Array {
  const hashes = new Int32Array(count);
  if (children || type.kind === 'float') return hashes;
  const width = widthOf(type);
  const units = width < 4 ? data : wordsOf(data);
  const step = width < 4 ? width : width >> 2;
  for (let key = 0, at = 0; key < count; key++, at += step) {
    let hash = 0;
    if (heap && units[at] > INLINE_TEXT_BYTES) {
      for (let byte = units[at + 2], end = byte + units[at]; byte < end; byte++)
        hash = Math.imul(hash ^ heap[byte], HASH_FACTOR);
    } else for (let unit = at; unit < at + step; unit++) hash = Math.imul(hash ^ units[unit], HASH_FACTOR);
    hashes[key] = hash;
  }
  return hashes;
}

function mayRepeat(hashes: Int32Array, start: number, end: number): boolean {
  if (end - start > MAX_PAIRED_KEYS) return new Set(hashes.subarray(start, end)).size < end - start;
  for (let key = start + 1; key < end; key++) {
    for (let earlier = start; earlier < key; earlier++) if (hashes[earlier] === hashes[key]) return true;
  }
  return false;
}

function identities(type: ColumnType, vector: Vector, start: number, end: number): string[] {
  return Array.from({ length: end - start }, (_, index) => identity(type, vector, start + index));
}

/** Equal for values of one type that DuckDB takes to be equal, and for no others. */
function identity(type: ColumnType, { data, nulls, heap, children = [] }: Vector, row: number): string {
  if (nulls?.[row]) return 'null';
  if (type.kind === 'struct')
    return `(${type.fields.map((field, index) => identity(field.type, children[index], row))})`;
  if (type.kind === 'list' || type.kind === 'map') {
    const [start, end] = wordsOf(data).subarray(row, row + 2);
    if (type.kind === 'list') return `(${identities(type.element, children[0], start, end)})`;
    const [keys, values] = children[0].children as Vector[];
    return `(${identities(type.key, keys, start, end)};${identities(type.value, values, start, end)})`;
  }
  const width = widthOf(type);
  const value = bufferOf(data.subarray(row * width, (row + 1) * width));
  if (type.kind === 'float') return String(width === 4 ? value.readFloatLE() : value.readDoubleLE());
  if (!heap || value.readUInt32LE() <= INLINE_TEXT_BYTES) return `x${value.toString('hex')}`;
  const offset = value.readUInt32LE(TEXT_SLOT_BYTES / 2);
  return `y${bufferOf(heap).toString('hex', offset, offset + value.readUInt32LE())}`;
}
