import { widthOf } from '../../../../src/core/vector.ts';
import { Column, type Faults, longsOf, type Values, wordsOf } from './column.ts';

/** A column with no children. Its values are decoded side by side, and then moved apart to leave room for the NULLs. */
export abstract class ScalarColumn extends Column {
  /** Gives `count` values at the start of a vector that has room for `rows`. */
  protected abstract decode(count: number, rows: number): Values;

  protected readValues(rows: number, count: number, nulls: Uint8Array | undefined): Values {
    const values = this.decode(count, rows);
    if (!nulls) return values;
    const { type, vector, faults } = values;
    spread(vector.data, widthOf(type), count, nulls);
    return { type, vector: { ...vector, nulls }, faults: faults.size > 0 ? spreadFaults(faults, nulls) : faults };
  }
}

/** Works from the end, in place. A NULL becomes zeros, by a mask, since a branch on it could not be predicted. */
export function spread(data: Uint8Array, width: number, count: number, nulls: Uint8Array): void {
  if (width === 1) spreadNarrow(data, count, nulls);
  else if (width === 2) spreadNarrow(new Int16Array(data.buffer, data.byteOffset, nulls.length), count, nulls);
  else if (width === 4) spreadNarrow(wordsOf(data), count, nulls);
  else spreadWide(longsOf(data), width >> 3, count, nulls);
}

function spreadNarrow(values: Uint8Array | Int16Array | Int32Array, count: number, nulls: Uint8Array): void {
  for (let row = nulls.length - 1, from = count; row >= from; row--) {
    const mask = nulls[row] - 1;
    from += mask;
    values[row] = values[from] & mask;
  }
}

function spreadWide(longs: BigInt64Array, step: number, count: number, nulls: Uint8Array): void {
  for (let row = nulls.length - 1, to = row * step, from = count * step; to >= from; row--, to -= step) {
    const mask = nulls[row] - 1;
    from -= step & mask;
    longs[to] = longs[from] & BigInt(mask);
    if (step === 2) longs[to + 1] = longs[from + 1] & BigInt(mask);
  }
}

function spreadFaults(faults: Faults, nulls: Uint8Array): Faults {
  const byRow: Faults = new Map();
  for (let row = 0, index = 0; row < nulls.length; row++) {
    const fault = nulls[row] ? undefined : faults.get(index++);
    if (fault) byRow.set(row, fault);
  }
  return byRow;
}
