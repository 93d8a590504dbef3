import { checkSize } from '../../../../src/codecs/blocks.ts';

/** Each further byte of a length adds at most this. */
const GREATEST_RATIO = 255;
/** A match at exactly this distance, in the form for far ones, ends a block. */
const FAR = 16_384;
/** Stands for any run of four literals or more. */
const MANY_LITERALS = 4;

/**
 * LZO1X, with no frame. An instruction is a run of literals, or a match and then up to three literals.
 * What one below 16 means depends on how many literals came before it.
 */
export function unpackLzo(packed: Uint8Array, limit: number): Uint8Array {
  const output = Buffer.allocUnsafe(Math.min(limit, packed.length * GREATEST_RATIO));
  let at = 0;
  let end = 0;

  function byte(): number {
    if (at === packed.length) throw new Error('its LZO block is cut short');
    return packed[at++];
  }

  /** The bits of `mask`. If they are 0, the length goes on in the bytes that follow. */
  function lengthIn(instruction: number, mask: number): number {
    if ((instruction & mask) !== 0) return instruction & mask;
    let length = mask;
    let last = byte();
    for (; last === 0; last = byte()) length += GREATEST_RATIO;
    return length + last;
  }

  function copyLiterals(length: number): number {
    checkSize(end + length, output.length);
    for (let left = length; left > 0; left--) output[end++] = byte();
    return Math.min(length, MANY_LITERALS);
  }

  function copyMatch(distance: number, length: number): void {
    if (distance > end) throw new Error('its LZO block refers to bytes before its start');
    checkSize(end + length, output.length);
    for (const stop = end + length; end < stop; end++) output[end] = output[end - distance];
  }

  function unpackBlock(): void {
    let literals = packed[at] > 17 ? copyLiterals(byte() - 17) : 0;
    for (;;) {
      const instruction = byte();
      let last = instruction;
      if (instruction >= 64) {
        copyMatch((byte() << 3) + ((instruction >> 2) & 7) + 1, (instruction >> 5) + 1);
      } else if (instruction >= 16) {
        const isNear = instruction >= 32;
        const length = lengthIn(instruction, isNear ? 31 : 7) + 2;
        last = byte();
        const distance = (byte() << 6) + (last >> 2) + (isNear ? 1 : FAR + ((instruction & 8) << 11));
        if (!isNear && distance === FAR) return;
        copyMatch(distance, length);
      } else if (literals > 0) {
        const distance = (byte() << 2) + (instruction >> 2) + 1;
        if (literals === MANY_LITERALS) copyMatch(distance + 2048, 3);
        else copyMatch(distance, 2);
      } else {
        literals = copyLiterals(lengthIn(instruction, 15) + 3);
        continue;
      }
      literals = copyLiterals(last & 3);
    }
  }

  while (at < packed.length) unpackBlock();
  return output.subarray(0, end);
}
