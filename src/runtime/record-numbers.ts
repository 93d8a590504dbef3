import type { Part } from '../core/part.ts';
import { bytesOf, type Vector } from '../core/vector.ts';

const TWO_TO_32 = 2 ** 32;

/** Each record's number, as a BIGINT. */
export function recordNumbers(part: Part): Vector {
  const words = new Uint32Array(part.records.count * 2);
  for (let row = 0; row < part.records.count; row++) {
    const number = part.recordNumber(row);
    words[row * 2] = number;
    words[row * 2 + 1] = number / TWO_TO_32;
  }
  return { data: bytesOf(words) };
}
