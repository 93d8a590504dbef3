import { bytesOf, type Vector } from './vector.ts';

const TWO_TO_32 = 2 ** 32;

/** A BIGINT for each of `count` rows. */
export function recordNumbers(count: number, numberOf: (row: number) => number): Vector {
  const words = new Uint32Array(count * 2);
  for (let row = 0; row < count; row++) {
    const number = numberOf(row);
    words[row * 2] = number;
    words[row * 2 + 1] = number / TWO_TO_32;
  }
  return { data: bytesOf(words) };
}
