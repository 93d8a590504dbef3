import { type Encoder, LENGTH_BYTES, NULL_LENGTH, viewOf } from './encoder.ts';

const TOP_BIT = 1 << 31;

/** A number of `width` bytes, which only changes its byte order. `flipped` has the bits to invert in its top word. */
export function fixedEncoder(width: 1 | 2 | 4 | 8 | 16, flipped = 0): Encoder {
  return {
    measure({ nulls }, sizes) {
      for (let row = 0; row < sizes.length; row++)
        sizes[row] += nulls !== undefined && nulls[row] !== 0 ? LENGTH_BYTES : LENGTH_BYTES + width;
    },
    write({ data, nulls }, cursors, output) {
      const input = viewOf(data);
      for (let row = 0; row < cursors.length; row++) {
        const at = cursors[row] + LENGTH_BYTES;
        const isNull = nulls !== undefined && nulls[row] !== 0;
        output.setInt32(at - LENGTH_BYTES, isNull ? NULL_LENGTH : width);
        cursors[row] = isNull ? at : at + width;
        if (isNull) continue;
        if (width === 1) output.setUint8(at, input.getUint8(row));
        else if (width === 2) output.setInt16(at, input.getInt16(row * 2, true));
        else {
          const top = (row + 1) * width - 4;
          output.setInt32(at, input.getInt32(top, true) ^ flipped);
          for (let done = 4; done < width; done += 4) output.setInt32(at + done, input.getInt32(top - done, true));
        }
      }
    },
  };
}

/** DuckDB inverts the top bit, so that UUIDs sort as signed numbers. */
export const uuidEncoder = fixedEncoder(16, TOP_BIT);
