import { allocate } from '../../../../src/core/buffers.ts';
import { TEXT, timestampType } from '../../../../src/core/column-type.ts';
import { SECONDS_PER_DAY } from '../../columns/calendar.ts';
import { damaged } from '../damaged.ts';
import { type ColumnLayout, StreamKind } from '../layout.ts';
import type { IntegerRuns } from '../streams/integer-runs.ts';
import { numberAt, storeProduct } from '../streams/longs.ts';
import type { StripeStreams } from '../streams/stripe-streams.ts';
import { type Faults, type Values, wordsOf } from './column.ts';
import { FIRST_GREGORIAN_DAY, gregorianSeconds, NO_SUCH_DAY } from './julian.ts';
import { ScalarColumn } from './scalar-column.ts';
import { spelledOut } from './text-values.ts';
import { type TimeZone, UTC, writerZone } from './time-zone.ts';

const WIDTH = 8;
const START_OF_2015 = Date.UTC(2015, 0) / 1000;
const NANOS_PER_SECOND = 1_000_000_000;
const NANOS_PER_MILLI = 1_000_000;
const MICROS_PER_SECOND = 1_000_000;
/** About 250,000 years either side of 1970. */
const MAX_SECONDS = 8e12;
/** 64 bits of nanoseconds reach from 1677 to 2262, and DuckDB's start with a whole day. */
const MIN_SECONDS_IN_NANOS = Date.UTC(1677, 8, 22) / 1000;
const MAX_SECONDS_IN_NANOS = 9_223_372_035;
/** The low three bits of the nanoseconds say how many zeros were taken off them. */
const ZEROS = Float64Array.of(1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8);

/**
 * A value is the seconds since 2015 began in the writer's zone, and nanoseconds. A TIMESTAMP is what the
 * writer's clock showed then. It is given in microseconds, in nanoseconds if some value needs them, and
 * as text if another is then out of their range.
 */
export class TimestampColumn extends ScalarColumn {
  private readonly seconds: IntegerRuns;
  private readonly nanos: IntegerRuns;
  private readonly isInstant: boolean;
  private readonly zone: TimeZone;
  private readonly epoch: number;
  private readonly julianEnd: number;
  private wasInNanos = false;
  /** The nanoseconds of the last clock time. */
  private fraction = 0;

  constructor(layout: ColumnLayout, streams: StripeStreams) {
    super(layout, streams, WIDTH);
    const { timeZone, isFromJava, isHybridCalendar } = streams.layout;
    this.seconds = streams.integers(layout, StreamKind.data, 'long');
    this.nanos = streams.integers(layout, StreamKind.secondary, 'unsigned long');
    this.isInstant = layout.kind === 'instant';
    this.zone = this.isInstant ? UTC : writerZone(timeZone, isFromJava);
    this.epoch = START_OF_2015 - this.zone.offsetAt(START_OF_2015 - this.zone.offsetAt(START_OF_2015));
    this.julianEnd = isHybridCalendar ? FIRST_GREGORIAN_DAY * SECONDS_PER_DAY : Number.NEGATIVE_INFINITY;
  }

  protected decode(count: number, rows: number): Values {
    const seconds = this.seconds.take(count);
    const nanos = this.nanos.take(count);
    const faults: Faults = new Map();
    const data = allocate(rows * WIDTH);
    // Each change of type ends a batch, so the last one is tried first.
    for (const inNanos of [this.wasInNanos, !this.wasInNanos]) {
      if (!this.store(seconds, nanos, wordsOf(data), inNanos, faults)) continue;
      this.wasInNanos = inNanos;
      return { type: timestampType(inNanos ? 9 : 6, this.isInstant), vector: { data }, faults };
    }
    const texts = Array.from({ length: count }, (_, index) =>
      this.spell(this.clockTime(seconds, nanos, index * 2, faults)),
    );
    return { type: TEXT, vector: spelledOut(texts, rows), faults };
  }

  /** Gives up at a value that the unit does not hold. */
  private store(seconds: Int32Array, nanos: Int32Array, words: Int32Array, inNanos: boolean, faults: Faults): boolean {
    for (let at = 0; at < seconds.length; at += 2) {
      const second = this.clockTime(seconds, nanos, at, faults);
      const { fraction } = this;
      if (inNanos) {
        if (second < MIN_SECONDS_IN_NANOS || second > MAX_SECONDS_IN_NANOS) return false;
        storeProduct(words, at, second, NANOS_PER_SECOND, fraction);
      } else {
        const micros = (fraction / 1000) | 0;
        if (Math.imul(micros, 1000) !== fraction) return false;
        storeProduct(words, at, second, MICROS_PER_SECOND, micros);
      }
    }
    return true;
  }

  /** Gives the whole seconds since 1970, and sets `fraction`. */
  private clockTime(seconds: Int32Array, nanos: Int32Array, at: number, faults: Faults): number {
    const zeros = nanos[at] & 7;
    const fraction = ((nanos[at] >>> 3) + nanos[at + 1] * 2 ** 29) * ZEROS[zeros];
    const second = numberAt(seconds, at) + this.epoch;
    const isUsual = second >= 0 && second <= MAX_SECONDS && fraction >= 0 && fraction < NANOS_PER_SECOND;
    if (!isUsual) return this.unusualClockTime(second, fraction, at / 2, faults);
    this.fraction = fraction | 0;
    return second + this.zone.offsetAt(second);
  }

  private unusualClockTime(stored: number, fraction: number, index: number, faults: Faults): number {
    if (Math.abs(fraction) >= NANOS_PER_SECOND) throw damaged("a timestamp's fraction is more than a second");
    // Java rounds milliseconds towards zero to get the seconds, and so writers store one too many before
    // 1970. Some store a negative fraction instead.
    let second = fraction < 0 || (stored < 0 && fraction >= NANOS_PER_MILLI) ? stored - 1 : stored;
    if (Math.abs(second) <= MAX_SECONDS) {
      second += this.zone.offsetAt(second);
      if (second < this.julianEnd) second = gregorianSeconds(second);
      this.fraction = (fraction < 0 ? fraction + NANOS_PER_SECOND : fraction) | 0;
      if (!Number.isNaN(second)) return second;
    }
    faults.set(index, Number.isNaN(second) ? NO_SUCH_DAY : 'is out of the range of timestamps');
    this.fraction = 0;
    return 0;
  }

  private spell(second: number): string {
    const whole = new Date(second * 1000).toISOString().slice(0, -'.000Z'.length).replace('T', ' ');
    const fraction = `.${String(this.fraction).padStart(9, '0')}`.replace(/\.?0*$/, '');
    return `${whole}${fraction}${this.isInstant ? '+00' : ''}`;
  }
}
