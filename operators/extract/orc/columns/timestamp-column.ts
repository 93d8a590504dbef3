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
import { spelledOut } from './text-slots.ts';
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
  private hasHadNanos = false;

  constructor(layout: ColumnLayout, streams: StripeStreams) {
    super(layout, streams, WIDTH);
    const { timeZone, isFromJava, isHybridCalendar } = streams.layout;
    this.seconds = streams.signed(layout, StreamKind.data);
    this.nanos = streams.unsigned(layout, StreamKind.secondary);
    this.isInstant = layout.kind === 'instant';
    this.zone = this.isInstant ? UTC : writerZone(timeZone, isFromJava);
    this.epoch = START_OF_2015 - this.zone.offsetAt(START_OF_2015 - this.zone.offsetAt(START_OF_2015));
    this.julianEnd = isHybridCalendar ? FIRST_GREGORIAN_DAY * SECONDS_PER_DAY : Number.NEGATIVE_INFINITY;
  }

  protected decode(count: number, rows: number): Values {
    const longs = this.seconds.take(count);
    const nanos = this.nanos.take(count);
    const seconds = new Float64Array(longs.buffer, longs.byteOffset, count);
    const faults: Faults = new Map();
    const hasNanos = expandNanos(nanos);
    const fitsNanos = this.toClockTimes(longs, seconds, nanos, faults);
    if (hasNanos && !fitsNanos) {
      const texts = Array.from(seconds, (second, index) => this.spell(second, nanos[index * 2]));
      return { type: TEXT, vector: spelledOut(texts, rows), faults };
    }
    // Each change of type ends a batch, so it goes back only when it must.
    this.hasHadNanos = (hasNanos || this.hasHadNanos) && fitsNanos;
    const data = allocate(rows * WIDTH);
    storeTimes(wordsOf(data), seconds, nanos, this.hasHadNanos);
    return { type: timestampType(this.hasHadNanos ? 9 : 6, this.isInstant), vector: { data }, faults };
  }

  /** Writes `seconds` since 1970 over the `longs` that they are made from. Says whether all are in the range of nanoseconds. */
  private toClockTimes(longs: Int32Array, seconds: Float64Array, nanos: Int32Array, faults: Faults): boolean {
    const { zone, epoch, julianEnd } = this;
    let fitsNanos = true;
    for (let index = 0; index < seconds.length; index++) {
      const at = index << 1;
      let second = numberAt(longs, at) + epoch;
      // Java rounds milliseconds towards zero to get the seconds, and so all writers store one too many before
      // 1970. Some store negative nanoseconds instead.
      if (nanos[at] < 0 || (second < 0 && nanos[at] >= NANOS_PER_MILLI)) second--;
      if (nanos[at] < 0) nanos[at] += NANOS_PER_SECOND;
      if (Math.abs(second) <= MAX_SECONDS) {
        second += zone.offsetAt(second);
        if (second < julianEnd) second = gregorianSeconds(second);
      }
      if (!(second >= MIN_SECONDS_IN_NANOS && second <= MAX_SECONDS_IN_NANOS)) {
        if (Math.abs(second) <= MAX_SECONDS) fitsNanos = false;
        else {
          faults.set(index, Number.isNaN(second) ? NO_SUCH_DAY : 'is out of the range of timestamps');
          second = 0;
        }
      }
      seconds[index] = second;
    }
    return fitsNanos;
  }

  private spell(second: number, nanos: number): string {
    const whole = new Date(second * 1000).toISOString().slice(0, -'.000Z'.length).replace('T', ' ');
    const fraction = `.${String(nanos).padStart(9, '0')}`.replace(/\.?0*$/, '');
    return `${whole}${fraction}${this.isInstant ? '+00' : ''}`;
  }
}

/** Leaves the nanoseconds in the low word of each. Says whether any is finer than microseconds. */
function expandNanos(nanos: Int32Array): boolean {
  let hasNanos = false;
  for (let at = 0; at < nanos.length; at += 2) {
    const zeros = nanos[at] & 7;
    const value = ((numberAt(nanos, at) - zeros) / 8) * ZEROS[zeros];
    if (Math.abs(value) >= NANOS_PER_SECOND) throw damaged("a timestamp's fraction is more than a second");
    nanos[at] = value;
    if (zeros < 2 && (value | 0) % 1000 !== 0) hasNanos = true;
  }
  return hasNanos;
}

function storeTimes(words: Int32Array, seconds: Float64Array, nanos: Int32Array, inNanos: boolean): void {
  const factor = inNanos ? NANOS_PER_SECOND : MICROS_PER_SECOND;
  for (let index = 0; index < seconds.length; index++) {
    const at = index << 1;
    storeProduct(words, at, seconds[index], factor, inNanos ? nanos[at] : (nanos[at] / 1000) | 0);
  }
}
