import { allocate } from '../../../../src/core/buffers.ts';
import { decimalType, type TypeOfKind } from '../../../../src/core/column-type.ts';
import { widthOf } from '../../../../src/core/vector.ts';
import { EXACT_DIGITS, POWERS_OF_TEN } from '../../columns/powers-of-ten.ts';
import { damaged } from '../damaged.ts';
import { type ColumnLayout, StreamKind } from '../layout.ts';
import type { Cursor } from '../streams/cursor.ts';
import type { IntegerRuns } from '../streams/integer-runs.ts';
import { TWO_TO_32 } from '../streams/longs.ts';
import type { StripeStreams } from '../streams/stripe-streams.ts';
import { type Faults, type Values, wordsOf } from './column.ts';
import { Magnitude, varintBits, varintStop } from './magnitude.ts';
import { ScalarColumn } from './scalar-column.ts';

export const MAX_PRECISION = 38;
/** So many of the longest varints are no longer than a run. */
const VALUES_PER_RUN = 64;

/** Each value is an integer and a scale of its own, which is brought to the column's. */
export class DecimalColumn extends ScalarColumn {
  private readonly type: TypeOfKind<'decimal'>;
  private readonly digits: Cursor;
  private readonly scales: IntegerRuns;
  private readonly limit: Magnitude;
  private readonly wide = new Magnitude();

  constructor(layout: ColumnLayout, streams: StripeStreams) {
    const type = decimalType(layout.precision, layout.scale);
    if (type.precision > MAX_PRECISION || type.scale > type.precision) throw damaged(`it has a column of ${type.sql}`);
    super(layout, streams, widthOf(type));
    this.type = type;
    this.digits = streams.cursor(layout, StreamKind.data);
    this.scales = streams.integers(layout, StreamKind.secondary, 'int');
    this.limit = Magnitude.ofPowerOfTen(type.precision);
  }

  protected decode(count: number, rows: number): Values {
    const { type, digits } = this;
    const width = widthOf(type);
    const step = Math.ceil(width / 4);
    const data = allocate(rows * step * 4);
    const words = wordsOf(data);
    const scales = this.scales.take(count);
    const faults: Faults = new Map();
    for (let start = 0; start < count; start += VALUES_PER_RUN) {
      const end = Math.min(count, start + VALUES_PER_RUN);
      digits.startRun();
      for (let index = start; index < end; index++) {
        index = this.readNarrow(scales, index, end, words, step);
        if (index === end || this.readWide(type.scale - scales[index], words, index * step, step)) continue;
        words.fill(0, index * step, (index + 1) * step);
        faults.set(index, `does not fit its type, ${type.sql}`);
      }
      digits.finishRun();
    }
    if (width === 2) new Int16Array(data.buffer).set(words.subarray(0, count));
    return { type, vector: { data: data.subarray(0, rows * width) }, faults };
  }

  /** Takes values for as long as a double holds them, as it does most, and gives the index where it stopped. */
  private readNarrow(scales: Int32Array, start: number, end: number, words: Int32Array, step: number): number {
    const { digits, type } = this;
    const { view } = digits;
    const { scale } = type;
    const limit = POWERS_OF_TEN[Math.min(type.precision, EXACT_DIGITS)];
    let { at } = digits;
    let index = start;
    for (let to = start * step; index < end; index++, to += step) {
      const first = view.getInt32(at, true);
      const isNegative = first & 1;
      let stop = varintStop(first);
      let size = (varintBits(first, stop) >> 1) + isNegative;
      let length = 0;
      if (stop === 0) {
        const second = view.getInt32(at + 4, true);
        stop = varintStop(second);
        size += varintBits(second, stop) * 2 ** 27;
        length = 4;
      }
      const shift = scale - scales[index];
      if (shift !== 0) size *= shift > 0 && shift < EXACT_DIGITS ? POWERS_OF_TEN[shift] : Number.NaN;
      if (stop === 0 || !(size < limit)) break;
      at += length + ((32 - Math.clz32(stop)) >> 3);
      const value = size * (1 - 2 * isNegative);
      words[to] = value;
      if (step > 1) words[to + 1] = Math.floor(value / TWO_TO_32);
      if (step > 2) words[to + 2] = words[to + 3] = -isNegative | 0;
    }
    digits.at = at;
    return index;
  }

  private readWide(shift: number, words: Int32Array, to: number, step: number): boolean {
    const { wide } = this;
    wide.read(this.digits);
    if (!wide.shift(shift) || !wide.isBelow(this.limit)) return false;
    wide.store(words, to, step);
    return true;
  }
}
