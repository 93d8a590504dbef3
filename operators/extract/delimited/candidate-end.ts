import { EACH_BYTE, firstFlaggedByte, HIGH_BITS, LINE_END_LIMITS } from '../columns/bytes.ts';

/**
 * The next byte that could end an unquoted field: a control character, or a byte of either word.
 * It tests four bytes at a time.
 */
export function candidateEnd(view: DataView, start: number, delimiterWord: number, terminatorWord: number): number {
  for (let at = start; ; at += 4) {
    const word = view.getInt32(at, true);
    const delimiters = word ^ delimiterWord;
    const terminators = word ^ terminatorWord;
    const flags =
      (((delimiters - EACH_BYTE) & ~delimiters) | ((terminators - EACH_BYTE) & ~terminators) | ((word - LINE_END_LIMITS) & ~word)) & HIGH_BITS;
    if (flags !== 0) return at + firstFlaggedByte(flags);
  }
}
