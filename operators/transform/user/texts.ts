import { isAscii, transcode } from 'node:buffer';
import { INLINE_TEXT_BYTES, TEXT_SLOT_BYTES, WORDS_PER_SLOT } from '../../../src/core/text-slot.ts';
import { bufferOf, type Vector } from '../../../src/core/vector.ts';

const HIGH_BITS = 0x80808080;
/** By the top four bits of a byte of UTF-8: how many units of UTF-16 the character that it starts has. */
export const UNITS = Uint8Array.of(1, 1, 1, 1, 1, 1, 1, 1, 0, 0, 0, 0, 1, 1, 1, 2);

/** A native call for each value would cost more than all the rest, so they are cut from one string for the chunk. */
export function textsOf(vector: Vector, count: number): string[] {
  const slots = new Int32Array(vector.data.buffer, vector.data.byteOffset, count * WORDS_PER_SLOT);
  const data = bufferOf(vector.data);
  const heap = bufferOf(vector.heap ?? data.subarray(0, 0));
  const isPlain = isAscii(heap);
  const long = isPlain ? heap.toString('latin1') : transcode(heap, 'utf8', 'utf16le').toString('utf16le');
  const texts = new Array<string>(count);
  let short: string | undefined;
  for (let row = 0, slot = 0, at = 0; row < count; row++, slot += WORDS_PER_SLOT) {
    const length = slots[slot];
    const inline = row * TEXT_SLOT_BYTES + 4;
    if (length > INLINE_TEXT_BYTES) {
      const end = at + (isPlain ? length : unitsIn(heap, slots[slot + 2], length));
      texts[row] = long.slice(at, end);
      at = end;
    } else if (((slots[slot + 1] | slots[slot + 2] | slots[slot + 3]) & HIGH_BITS) === 0) {
      short ??= data.toString('latin1');
      texts[row] = short.slice(inline, inline + length);
    } else texts[row] = data.toString('utf8', inline, inline + length);
  }
  return texts;
}

function unitsIn(bytes: Buffer, start: number, length: number): number {
  let units = 0;
  for (let at = start; at < start + length; at++) units += UNITS[bytes[at] >> 4];
  return units;
}
