import { type Encoder, LENGTH_BYTES, NULL_LENGTH, wordsOf } from './encoder.ts';
import { fixedEncoder } from './fixed.ts';

// PostgreSQL counts from 2000, and DuckDB from 1970. In both, infinity is the largest count. Its negative is
// the smallest in PostgreSQL, and one more in DuckDB.

const DAYS_TO_2000 = 10_957;
const TWO_TO_32 = 2 ** 32;
const MICROSECONDS_TO_2000 = DAYS_TO_2000 * 86_400_000_000;
const HIGH_TO_2000 = Math.floor(MICROSECONDS_TO_2000 / TWO_TO_32);
const LOW_TO_2000 = MICROSECONDS_TO_2000 % TWO_TO_32;
const LARGEST = 2 ** 31 - 1;
const SMALLEST = -(2 ** 31);
/** A count that starts with a word below this could wrap round. The server refuses it as it is. */
const LONG_AGO = -(2 ** 30);

export const dateEncoder: Encoder = {
  measure: fixedEncoder(4).measure,
  write(vector, cursors, output) {
    const { nulls } = vector;
    const days = wordsOf(vector);
    for (let row = 0; row < cursors.length; row++) {
      const at = cursors[row];
      const isNull = nulls !== undefined && nulls[row] !== 0;
      output.setInt32(at, isNull ? NULL_LENGTH : 4);
      cursors[row] = at + LENGTH_BYTES + (isNull ? 0 : 4);
      if (isNull) continue;
      const day = days[row];
      const isShifted = day > LONG_AGO && day !== LARGEST;
      output.setInt32(at + LENGTH_BYTES, isShifted ? day - DAYS_TO_2000 : day === -LARGEST ? SMALLEST : day);
    }
  },
};

export const timestampEncoder: Encoder = {
  measure: fixedEncoder(8).measure,
  write(vector, cursors, output) {
    const { nulls } = vector;
    const words = wordsOf(vector);
    for (let row = 0; row < cursors.length; row++) {
      const at = cursors[row];
      const isNull = nulls !== undefined && nulls[row] !== 0;
      output.setInt32(at, isNull ? NULL_LENGTH : 8);
      cursors[row] = at + LENGTH_BYTES + (isNull ? 0 : 8);
      if (isNull) continue;
      let low = words[row * 2] >>> 0;
      let high = words[row * 2 + 1];
      if (high === SMALLEST && low === 1) low = 0;
      else if (high > LONG_AGO && (high !== LARGEST || low !== TWO_TO_32 - 1)) {
        low -= LOW_TO_2000;
        high -= HIGH_TO_2000 + (low < 0 ? 1 : 0);
      }
      output.setInt32(at + LENGTH_BYTES, high);
      output.setUint32(at + LENGTH_BYTES + 4, low);
    }
  },
};
