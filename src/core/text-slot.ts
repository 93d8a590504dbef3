/**
 * A text value takes a 16-byte slot, as in DuckDB: its length, then up to 12 bytes inline. A longer
 * value has its first 4 bytes there, then its offset in the heap where DuckDB has a pointer.
 */
export const TEXT_SLOT_BYTES = 16;
export const WORDS_PER_SLOT = 4;
export const INLINE_TEXT_BYTES = 12;
