import { isAscii, isUtf8 } from 'node:buffer';
import { TextVector } from '../../../../src/core/text-vector.ts';
import type { Vector } from '../../../../src/core/vector.ts';
import { damaged } from '../damaged.ts';

export const NOT_UTF8 = 'is not valid UTF-8';
const QUESTION_MARK = 0x3f;

/** The sum of the lengths of some values or lists. */
export function totalOf(lengths: Int32Array): number {
  let total = 0;
  let signs = 0;
  for (let index = 0; index < lengths.length; index++) {
    const length = lengths[index];
    total += length;
    signs |= length;
  }
  if (signs < 0) throw damaged('a length is negative');
  return total;
}

/** Gives the indexes of the values that are not UTF-8, and overwrites them with text that is. */
export function blankInvalid(bytes: Uint8Array, lengths: Int32Array): number[] {
  if (isAscii(bytes) || (isUtf8(bytes) && !splitsCharacter(bytes, lengths))) return [];
  const invalid: number[] = [];
  for (let index = 0, start = 0; index < lengths.length; start += lengths[index++]) {
    const value = bytes.subarray(start, start + lengths[index]);
    if (isUtf8(value)) continue;
    value.fill(QUESTION_MARK);
    invalid.push(index);
  }
  return invalid;
}

function splitsCharacter(bytes: Uint8Array, lengths: Int32Array): boolean {
  for (let index = 0, start = 0; start < bytes.length; start += lengths[index++]) {
    if ((bytes[start] & 0xc0) === 0x80) return true;
  }
  return false;
}

/** For values that no one type holds exactly. Their text is converted to the type of their target. */
export function spelledOut(texts: readonly string[], rows: number): Vector {
  const vector = new TextVector(rows);
  for (const [index, text] of texts.entries()) vector.set(index, Buffer.from(text), 0, text.length);
  const { data, heap } = vector.finish();
  return { data, heap };
}
