import { damaged } from '../damaged.ts';
import { MIN_REPEAT } from './byte-runs.ts';
import type { Cursor } from './cursor.ts';
import { accumulate, addToEach, fillSteps, unpackBits, unzigzag } from './longs.ts';

const SHORT_REPEAT = 0;
const DIRECT = 1;
const PATCHED_BASE = 2;

/** The width in bits that each 5-bit code stands for. */
const WIDTHS = Uint8Array.of(...Array.from({ length: 24 }, (_, code) => code + 1), 26, 28, 30, 32, 40, 48, 56, 64);
const MAX_PATCHES = 31;

const base = new Int32Array(2);
const patches = new Int32Array(MAX_PATCHES * 2);

/** Decodes one run of version 2 of the integer encoding to `words` from `start`, and gives its count. */
export function decodeRunV2(cursor: Cursor, isSigned: boolean, words: Int32Array, start: number): number {
  const header = cursor.byte();
  const form = header >> 6;
  if (form === SHORT_REPEAT) {
    const count = (header & 7) + MIN_REPEAT;
    unpackBits(cursor, ((header >> 3) + 1) * 8, words, start, start + 2);
    if (isSigned) unzigzag(words, start, start + 2);
    fillSteps(words, start + 2, start + count * 2, 0, 0);
    return count;
  }
  const widthCode = (header >> 1) & 31;
  const count = (((header & 1) << 8) | cursor.byte()) + 1;
  const end = start + count * 2;
  if (form === DIRECT) {
    unpackBits(cursor, WIDTHS[widthCode], words, start, end);
    if (isSigned) unzigzag(words, start, end);
  } else if (form === PATCHED_BASE) decodePatchedBase(cursor, WIDTHS[widthCode], words, start, end);
  else decodeDeltas(cursor, isSigned, widthCode, words, start, end);
  return count;
}

function decodeDeltas(
  cursor: Cursor,
  isSigned: boolean,
  widthCode: number,
  words: Int32Array,
  start: number,
  end: number,
): void {
  cursor.varint(isSigned);
  words[start] = cursor.low;
  words[start + 1] = cursor.high;
  cursor.varint(true);
  const stepsEnd = widthCode === 0 ? end : start + 4;
  if (stepsEnd > end) throw damaged('a run of differences has one value');
  fillSteps(words, start + 2, stepsEnd, cursor.low, cursor.high);
  if (stepsEnd === end) return;
  unpackBits(cursor, WIDTHS[widthCode], words, stepsEnd, end);
  accumulate(words, stepsEnd, end, cursor.high >> 31);
}

function decodePatchedBase(cursor: Cursor, width: number, words: Int32Array, start: number, end: number): void {
  const third = cursor.byte();
  const fourth = cursor.byte();
  const patchWidth = WIDTHS[third & 31];
  const gapWidth = (fourth >> 5) + 1;
  const entryWidth = WIDTHS.find((fixed) => fixed >= patchWidth + gapWidth);
  if (entryWidth === undefined || width === 64) throw damaged('a patched value has more than 64 bits');

  // The base is a sign and a magnitude.
  const isNegative = cursor.bytes[cursor.at] >= 0x80;
  cursor.bytes[cursor.at] &= 0x7f;
  unpackBits(cursor, ((third >> 5) + 1) * 8, base, 0, 2);
  const baseLow = isNegative ? -base[0] | 0 : base[0];
  const baseHigh = isNegative ? (~base[1] + Number(base[0] === 0)) | 0 : base[1];

  const patchesEnd = (fourth & 31) * 2;
  unpackBits(cursor, width, words, start, end);
  unpackBits(cursor, entryWidth, patches, 0, patchesEnd);
  for (let entry = 0, at = start; entry < patchesEnd; entry += 2) {
    // An entry is the gap since the last patch, and then the bits that did not fit in the value's width.
    let low = patches[entry];
    let high = patches[entry + 1];
    if (patchWidth >= 32) {
      at += (high >>> (patchWidth - 32)) * 2;
      high &= (1 << (patchWidth - 32)) - 1;
    } else {
      at += (((low >>> patchWidth) | (high << (32 - patchWidth))) >>> 0) * 2;
      low &= (1 << patchWidth) - 1;
      high = 0;
    }
    if (at >= end) throw damaged('a patch is outside its run');
    if (width < 32) words[at] |= low << width;
    words[at + 1] |= width < 32 ? (high << width) | (low >>> (32 - width)) : low << (width - 32);
  }
  addToEach(words, start, end, baseLow, baseHigh);
}
