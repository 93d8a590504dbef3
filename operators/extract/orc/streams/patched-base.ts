import { damaged } from '../damaged.ts';
import { unpackInts, unpackLongs, WIDTHS } from './bit-packing.ts';
import type { Cursor } from './cursor.ts';
import { addToEach } from './longs.ts';

const MAX_PATCHES = 31;
const SAFE_INT_BITS = 30;

const base = new Int32Array(2);
const patches = new Int32Array(MAX_PATCHES * 2);

/**
 * A run of offsets from its least value, with the high bits of a few large ones listed apart. Its first two bytes are
 * read. It writes ints if they are wanted and no sum could overflow, and otherwise longs. Says whether it wrote ints.
 */
export function decodePatchedBase(
  cursor: Cursor,
  width: number,
  words: Int32Array,
  start: number,
  count: number,
  wantsInts: boolean,
): boolean {
  const third = cursor.byte();
  const fourth = cursor.byte();
  const patchWidth = WIDTHS[third & 31];
  const gapWidth = (fourth >> 5) + 1;
  const entryWidth = WIDTHS.find((fixed) => fixed >= patchWidth + gapWidth);
  if (entryWidth === undefined || width === 64) throw damaged('a patched value has more than 64 bits');

  // The base is a sign and a magnitude.
  const isNegative = cursor.bytes[cursor.at] >= 0x80;
  cursor.bytes[cursor.at] &= 0x7f;
  unpackLongs(cursor, ((third >> 5) + 1) * 8, false, base, 0, 2);
  const baseLow = isNegative ? -base[0] | 0 : base[0];
  const baseHigh = isNegative ? (~base[1] + Number(base[0] === 0)) | 0 : base[1];

  const patchesEnd = (fourth & 31) * 2;
  const asInts =
    wantsInts &&
    width + patchWidth <= SAFE_INT_BITS &&
    baseHigh === baseLow >> SAFE_INT_BITS &&
    baseHigh === baseLow >> 31;
  const step = asInts ? 1 : 2;
  const end = start + count * step;
  if (asInts) unpackInts(cursor, width, false, words, start, end);
  else unpackLongs(cursor, width, false, words, start, end);
  unpackLongs(cursor, entryWidth, false, patches, 0, patchesEnd);
  for (let entry = 0, at = start; entry < patchesEnd; entry += 2) {
    // An entry is the gap since the last patch, and then the bits that did not fit in the value's width.
    let low = patches[entry];
    let high = patches[entry + 1];
    if (patchWidth >= 32) {
      at += (high >>> (patchWidth - 32)) * step;
      high &= (1 << (patchWidth - 32)) - 1;
    } else {
      at += (((low >>> patchWidth) | (high << (32 - patchWidth))) >>> 0) * step;
      low &= (1 << patchWidth) - 1;
      high = 0;
    }
    if (at >= end) throw damaged('a patch is outside its run');
    if (width < 32) words[at] |= low << width;
    if (!asInts) words[at + 1] |= width < 32 ? (high << width) | (low >>> (32 - width)) : low << (width - 32);
  }
  if (asInts) for (let at = start; at < end; at++) words[at] += baseLow;
  else addToEach(words, start, end, baseLow, baseHigh);
  return asInts;
}
