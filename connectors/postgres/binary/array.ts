import type { Vector } from '../../../src/core/vector.ts';
import { type Encoder, LENGTH_BYTES, NULL_LENGTH, wordsOf } from './encoder.ts';

/** The number of dimensions, flags, and the type of the elements. */
const HEADER_BYTES = 12;
/** A length and a lower bound. */
const DIMENSION_BYTES = 8;

/** A column of nested lists, taken apart. */
class Nest {
  /** Of each level, from the outermost. */
  readonly offsets: Int32Array[] = [];
  readonly elements: Vector;
  readonly sizes: Int32Array;

  constructor(vector: Vector, count: number, dimensions: number, element: Encoder) {
    let inner = vector;
    for (let level = 0; level < dimensions; level++) {
      this.offsets.push(wordsOf(inner));
      inner = (inner.children as Vector[])[0];
    }
    this.elements = inner;
    this.sizes = new Int32Array(this.firstElement(count));
    element.measure(inner, this.sizes);
  }

  firstElement(row: number): number {
    let index = row;
    for (const offsets of this.offsets) index = offsets[index];
    return index;
  }

  /** An empty array has no dimensions. */
  lengthOf(row: number): number {
    const [first, end] = [this.firstElement(row), this.firstElement(row + 1)];
    let length = HEADER_BYTES + (first < end ? this.offsets.length * DIMENSION_BYTES : 0);
    for (let index = first; index < end; index++) length += this.sizes[index];
    return length;
  }
}

/** Lists that are nested `dimensions` deep. Those of one level in a row must be equally long. */
export function arrayEncoder(element: Encoder, elementOid: number, dimensions: number): Encoder {
  return {
    measure(vector, sizes) {
      const nest = new Nest(vector, sizes.length, dimensions, element);
      for (let row = 0; row < sizes.length; row++)
        sizes[row] += LENGTH_BYTES + (vector.nulls?.[row] ? 0 : nest.lengthOf(row));
    },
    write(vector, cursors, output) {
      const nest = new Nest(vector, cursors.length, dimensions, element);
      const places = new Int32Array(nest.sizes.length);
      for (let row = 0; row < cursors.length; row++) {
        output.setInt32(cursors[row], vector.nulls?.[row] ? NULL_LENGTH : nest.lengthOf(row));
        cursors[row] += LENGTH_BYTES;
        if (vector.nulls?.[row]) continue;
        const [first, end] = [nest.firstElement(row), nest.firstElement(row + 1)];
        let at = cursors[row];
        output.setInt32(at, first < end ? dimensions : 0);
        output.setInt32(at + 4, 0);
        output.setUint32(at + 8, elementOid);
        at += HEADER_BYTES;
        for (let level = 0, list = row; first < end && level < dimensions; level++, at += DIMENSION_BYTES) {
          const offsets = nest.offsets[level];
          output.setInt32(at, offsets[list + 1] - offsets[list]);
          output.setInt32(at + 4, 1);
          list = offsets[list];
        }
        for (let index = first; index < end; at += nest.sizes[index++]) places[index] = at;
        cursors[row] = at;
      }
      element.write(nest.elements, places, output);
    },
  };
}
