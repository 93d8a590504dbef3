import { INLINE_TEXT_BYTES, TEXT_SLOT_BYTES, WORDS_PER_SLOT } from '../../../src/core/text-slot.ts';
import { type Encoder, LENGTH_BYTES, NULL_LENGTH, viewOf, wordsOf } from './encoder.ts';

/** Up to here, a loop is quicker than making a view to copy from. */
const LOOPED_BYTES = 128;

/** Text or a blob as it is, after a byte for the version of its format if it has one. */
function bytesAfter(version?: number): Encoder {
  const before = version === undefined ? 0 : 1;
  return {
    measure(vector, sizes) {
      const { nulls } = vector;
      const slots = wordsOf(vector);
      for (let row = 0; row < sizes.length; row++)
        sizes[row] +=
          LENGTH_BYTES + (nulls !== undefined && nulls[row] !== 0 ? 0 : before + slots[row * WORDS_PER_SLOT]);
    },
    write(vector, cursors, output) {
      const { data, nulls, heap = data } = vector;
      const slots = wordsOf(vector);
      const [inline, long] = [viewOf(data), viewOf(heap)];
      const bytes = new Uint8Array(output.buffer, output.byteOffset, output.byteLength);
      for (let row = 0; row < cursors.length; row++) {
        let at = cursors[row] + LENGTH_BYTES;
        if (nulls !== undefined && nulls[row] !== 0) {
          output.setInt32(at - LENGTH_BYTES, NULL_LENGTH);
          cursors[row] = at;
          continue;
        }
        const length = slots[row * WORDS_PER_SLOT];
        output.setInt32(at - LENGTH_BYTES, before + length);
        if (version !== undefined) bytes[at++] = version;
        cursors[row] = at + length;
        if (length <= INLINE_TEXT_BYTES) copy(inline, row * TEXT_SLOT_BYTES + 4, output, at, length);
        else {
          const start = slots[row * WORDS_PER_SLOT + 2];
          if (length <= LOOPED_BYTES) copy(long, start, output, at, length);
          else bytes.set(heap.subarray(start, start + length), at);
        }
      }
    },
  };
}

function copy(input: DataView, from: number, output: DataView, at: number, length: number): void {
  if (length < 4) {
    for (let done = 0; done < length; done++) output.setUint8(at + done, input.getUint8(from + done));
    return;
  }
  const last = length - 4;
  for (let done = 0; done < last; done += 4) output.setInt32(at + done, input.getInt32(from + done, true), true);
  output.setInt32(at + last, input.getInt32(from + last, true), true);
}

export const bytesEncoder = bytesAfter();
export const jsonbEncoder = bytesAfter(1);
