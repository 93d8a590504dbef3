import { allocate } from '../../../../src/core/buffers.ts';
import { decimalType, type TypeOfKind } from '../../../../src/core/column-type.ts';
import { widthOf } from '../../../../src/core/vector.ts';
import { damaged } from '../damaged.ts';
import { type ColumnLayout, StreamKind } from '../layout.ts';
import type { Cursor } from '../streams/cursor.ts';
import type { IntegerRuns } from '../streams/integer-runs.ts';
import { numberAt, TWO_TO_32 } from '../streams/longs.ts';
import type { StripeStreams } from '../streams/stripe-streams.ts';
import { type Faults, type Values, wordsOf } from './column.ts';
import { Magnitude, POWERS_OF_TEN } from './magnitude.ts';
import { ScalarColumn } from './scalar-column.ts';

export const MAX_PRECISION = 38;
/** A double holds every integer of this many digits. */
const EXACT_DIGITS = 15;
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
    this.scales = streams.signed(layout, StreamKind.secondary);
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
        const shift = type.scale - numberAt(scales, index * 2);
        if (this.readNarrow(shift, words, index * step, step) || this.readWide(shift, words, index * step, step))
          continue;
        words.fill(0, index * step, (index + 1) * step);
        faults.set(index, `does not fit its type, ${type.sql}`);
      }
      digits.finishRun();
    }
    if (width === 2) new Int16Array(data.buffer).set(words.subarray(0, count));
    return { type, vector: { data: data.subarray(0, rows * width) }, faults };
  }

  /** Takes a value only if a double holds it, as most do. */
  private readNarrow(shift: number, words: Int32Array, to: number, step: number): boolean {
    if (shift < 0 || shift > EXACT_DIGITS) return false;
    const { digits } = this;
    const { bytes } = digits;
    let { at } = digits;
    let byte = bytes[at++];
    const isNegative = byte & 1;
    let size = ((byte & 0x7f) >> 1) + isNegative;
    for (let weight = 64; byte >= 0x80; weight *= 128) {
      if (weight > POWERS_OF_TEN[EXACT_DIGITS]) return false;
      byte = bytes[at++];
      size += (byte & 0x7f) * weight;
    }
    size *= POWERS_OF_TEN[shift | 0];
    if (size >= POWERS_OF_TEN[Math.min(this.type.precision, EXACT_DIGITS)]) return false;
    digits.at = at;
    const value = size * (1 - 2 * isNegative);
    words[to] = value;
    if (step > 1) words[to + 1] = Math.floor(value / TWO_TO_32);
    if (step > 2) words[to + 2] = words[to + 3] = -isNegative;
    return true;
  }

  private readWide(shift: number, words: Int32Array, to: number, step: number): boolean {
    const { wide } = this;
    wide.read(this.digits);
    if (!wide.shift(shift) || !wide.isBelow(this.limit)) return false;
    wide.store(words, to, step);
    return true;
  }
}
