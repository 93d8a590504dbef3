import { INLINE_TEXT_BYTES } from '../../../src/core/text-slot.ts';
import { arenaBytes, arenaInts } from '../columns/arena.ts';
import { EACH_BYTE, firstFlaggedByte, HIGH_BITS, LINE_END_LIMITS } from '../columns/bytes.ts';
import { NULL, PRESENT, UNREAD } from '../columns/states.ts';

// These test four bytes at a time: `(x - 1) & ~x` has a byte's high bit set where that byte is zero.

/** The next byte that could end an unquoted field: a control character, or a byte of either word. */
export function candidateEnd(view: DataView, start: number, delimiterWord: number, terminatorWord: number): number {
  for (let at = start; ; at += 4) {
    const word = view.getInt32(at, true);
    const delimiters = word ^ delimiterWord;
    const terminators = word ^ terminatorWord;
    const flags =
      (((delimiters - EACH_BYTE) & ~delimiters) |
        ((terminators - EACH_BYTE) & ~terminators) |
        ((word - LINE_END_LIMITS) & ~word)) &
      HIGH_BITS;
    if (flags !== 0) return at + firstFlaggedByte(flags);
  }
}

/**
 * Copies a field into the text slot at `slot` in the arena while it looks for the field's end, which
 * it gives. An empty field is NULL. Gives `UNREAD` for text that is too long to lie in the slot.
 */
export function readShortText(
  view: DataView,
  start: number,
  delimiterWord: number,
  slot: number,
  state: number,
): number {
  arenaInts[slot + 2] = 0;
  arenaInts[slot + 3] = 0;
  for (let offset = 0; offset < INLINE_TEXT_BYTES; offset += 4) {
    const word = view.getInt32(start + offset, true);
    const delimiters = word ^ delimiterWord;
    const flags = (((delimiters - EACH_BYTE) & ~delimiters) | ((word - LINE_END_LIMITS) & ~word)) & HIGH_BITS;
    const firstFlag = flags & ((0 - flags) | 0);
    arenaInts[slot + 1 + (offset >> 2)] = word & ((firstFlag >>> 7) - 1);
    if (flags === 0) continue;
    const length = offset + ((31 - Math.clz32(firstFlag)) >>> 3);
    arenaInts[slot] = length;
    arenaBytes[state] = length === 0 ? NULL : PRESENT;
    return start + length;
  }
  return UNREAD;
}
